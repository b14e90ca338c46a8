"""Shares the tests out among pytest's processes, so that what is slow to start is started once."""

import gc

import pytest

# They load the picture models or PyTorch.
MODEL_MODULES = {
    *("test_collections", "test_outside_sources", "test_pictures", "test_visual", "test_vision"),
    *("test_modernbert", "test_prepare", "test_text_server"),
}
INSTALLATIONS = ("stack", "cluster", "customised")
# The longest start first, so that the processes finish together. Any other module is a group.
LONGEST = [
    *("stack", "cluster", "models", "customised"),
    *("test_compose", "test_recovery", "test_real_model", "test_schema", "test_capture"),
]


def group_of(item):
    if "each_stack" in item.fixturenames:
        return item.callspec.params["each_stack"]
    for installation in INSTALLATIONS:
        if installation in item.fixturenames:
            return installation
    return "models" if item.path.stem in MODEL_MODULES else item.path.stem


def rank(item):
    group = group_of(item)
    return LONGEST.index(group) if group in LONGEST else len(LONGEST)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    yield
    items.sort(key=rank)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """Even an idle installation takes time from the other tests, so it stops after its last."""
    try:
        return (yield)
    finally:
        group = group_of(item)
        is_last = group in INSTALLATIONS and nextitem and group_of(nextitem) != group
        if is_last and (installation := item.funcargs.get("each_stack", item.funcargs.get(group))):
            installation.stop()


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What the tests import stays for good, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()
