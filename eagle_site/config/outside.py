"""How web pages are fetched and drawn, and where the Knowhere service is."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    IPvAnyNetwork,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    model_validator,
)

from eagle_site.config.section import HttpUrl, Section


class UrlPrefetch(Section):
    allowed_networks: list[IPvAnyNetwork] = []
    dns_timeout_sec: PositiveFloat = 5
    timeout_sec: PositiveFloat = 20
    download_timeout_sec: PositiveFloat = 600
    max_redirects: NonNegativeInt = 10
    verify_ssl: bool = True


class Pixelrag(Section):
    viewport_width: PositiveInt = 875
    tile_height: PositiveInt = 1024
    max_tiles: PositiveInt = 50
    quality: Annotated[int, Field(ge=1, le=100)] = 85
    pdf_dpi: Annotated[int, Field(ge=36, le=600)] = 200
    embed_device: str = "auto"
    embed_instruction: str = "Represent the user's input."
    chromium_path: str = ""
    scripts_without_sandbox: bool = False
    render_timeout: PositiveFloat = 120
    render_memory_bytes: PositiveInt = 2 * 2**30


class ParsingParams(Section):
    model: str = "advanced"
    ocr_enabled: bool = True


class Knowhere(Section):
    mode: Literal["parser", "api"] = "parser"
    base_url: HttpUrl = ""
    api_key: SecretStr = SecretStr("")
    timeout: PositiveFloat = 60
    upload_timeout: PositiveFloat = 600
    max_retries: NonNegativeInt = 5
    poll_interval: PositiveFloat = 10
    poll_timeout: PositiveFloat = 1800
    parsing_params: ParsingParams = ParsingParams()

    @model_validator(mode="after")
    def service_is_named(self) -> Self:
        # There is no default address, so documents never leave for one that nobody chose.
        if self.mode == "api" and not (self.base_url and self.api_key.get_secret_value()):
            raise ValueError("mode api needs KNOWHERE_BASE_URL and KNOWHERE_API_KEY")
        return self
