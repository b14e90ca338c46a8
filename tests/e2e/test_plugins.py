"""The example plugin, one that builds on it and a broken one, through real workers."""

import asyncio

import pytest

from tests.support.agents import ask, ingest, over_http, over_stdio

PARTS = {
    "pump.txt": "The bilge pump takes seal HX-4417/B.",
    "winch.txt": "The winch takes bearing QR-9052/C.",
    "crew.mirror": "The crew eats at noon."[::-1],
}


@pytest.fixture(scope="module")
def plugged(customised):
    async def ingest_all():
        async with over_http(customised) as client:
            for name, text in PARTS.items():
                (path := customised.folder / "inbox" / name).write_text(text)
                await ingest(client, path)

    asyncio.run(ingest_all())
    return customised


def test_health_shows_the_one_that_works_and_the_one_that_does_not(plugged):
    report = plugged.call("GET", "/health/plugins")

    assert report["enabled_modules"] == ["eagle_rag_parts", "tests.support.harbour"]
    assert report["celery_modules"] == ["tests.support.harbour"]
    assert report["manifests"][1]["provides_mcp_tools"] == ["parts_look_up"]
    assert report["import_failures"] == [
        {"module": "broken", "error": "ModuleNotFoundError: No module named 'no_such_library'"}
    ]
    assert report["audit_stats"] == {"part_numbers": 2}
    assert [each["category"] for each in report["recent_decisions"]] == ["parts"] * 2


def test_a_mistyped_part_number_is_found_by_search_and_by_the_tool(plugged):
    async def look_up():
        async with over_http(plugged) as client:
            return await ask(client, "parts_look_up", part_number="hx4471b", kb_name="default")

    best, *others = plugged.search("qr9025c", kb_name="default")["sources"]["text"]

    assert (best["file_name"], "part_numbers" in best["scores"]) == ("winch.txt", True)
    assert not any("part_numbers" in hit["scores"] for hit in others)
    assert [each["part_number"] for each in asyncio.run(look_up())] == ["HX-4417/B"]


@pytest.mark.parametrize("transport", [over_http, over_stdio])
def test_the_breaker_opens_and_closes_within_one_session(plugged, transport):
    storm = plugged.folder / "storm"

    async def session():
        async with transport(plugged) as client:

            async def best():
                return (await ask(client, "core_retrieve_text", query="noon", kb_name="default"))[0]

            storm.touch()
            try:
                errors = [(await best())["error"].split(":")[0] for _ in range(6)]
            finally:
                storm.unlink()
            assert errors == ["SearchFailed"] * 5 + ["circuit_open"]
            async with asyncio.timeout(60):
                while "error" in (hit := await best()):
                    await asyncio.sleep(0.2)
            assert hit["text"] == "The crew eats at noon."

    asyncio.run(session())
