"""Settings, from `ONRECORD_*` variables and then `config.toml` in the home."""

import ipaddress
import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
    TomlConfigSettingsSource,
)

from .errors import BadInput
from .validation import explain

Positive = Annotated[float, Field(gt=0)]


def is_root() -> bool:
    return os.geteuid() == 0


def home_folder() -> Path:
    # Under root, Postgres runs as another user, who cannot reach root's own folders.
    default = Path("/var/lib/onrecord") if is_root() else platformdirs.user_data_path("onrecord")
    return Path(os.environ.get("ONRECORD_HOME") or default).expanduser().resolve()


def _cache_folder() -> Path:
    return Path("/var/cache/onrecord") if is_root() else platformdirs.user_cache_path("onrecord")


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("give a whole address, such as https://example.com")
    return url


def is_loopback(url: str) -> bool:
    """Tell whether the address is this machine's own."""
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


WebAddress = Annotated[str, AfterValidator(_web_address)]


class LanguageModel(BaseModel, frozen=True):
    model_config = ConfigDict(extra="forbid")

    provider: Literal["ollama", "openai"] = "ollama"
    model: str
    url: WebAddress = "http://127.0.0.1:11434"
    api_key: SecretStr | None = None
    strength: Literal["small", "strong"] | None = None  # unset: by its number of parameters
    context_tokens: int | None = Field(default=None, ge=1024)  # unset: by its strength and where it runs
    timeout_seconds: Positive = 300
    local: bool | None = None  # unset: local if the URL is a loopback address
    managed: bool = False  # the URL is that of OnRecord's own Ollama, which starts when it is needed

    @property
    def is_ollama_cloud(self) -> bool:
        """Whether a local Ollama would pass it on to its hosted service."""
        return self.model.endswith((":cloud", "-cloud"))

    @property
    def is_local(self) -> bool:
        return is_loopback(self.url) and not self.is_ollama_cloud if self.local is None else self.local


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ONRECORD_", env_ignore_empty=True, extra="forbid")

    home: Path = Field(default_factory=home_folder)
    cache: Path = Field(default_factory=_cache_folder)
    database_url: SecretStr | None = None
    secret_key: SecretStr | None = None
    public_url: WebAddress | None = None  # where people and providers reach `serve`, behind a proxy
    token: SecretStr | None = None  # whom `onrecord mcp` acts for
    prefect_port: int = Field(default=0, ge=0, le=65535)  # 0: any free port
    work_pool: str | None = None  # an existing Prefect work pool, whose own workers then run the deployments

    backup_folder: Path | None = None  # if set, a backup is written there every day
    backups_kept: int = Field(default=14, gt=0)

    llms: list[LanguageModel] = []  # tried in order; with none, the built-in distiller runs
    remote_llm_spaces: list[str] = []  # personal and client spaces that may use a model that is not local

    screen_terms: list[str] = []  # a message that holds one is withheld
    screen_redact_terms: list[str] = []
    screen_allow: list[str] = []
    screen_names_model: str | None = None
    screen_with_llm: bool = False

    oidc_issuer: WebAddress | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_audience: str | None = None  # what the provider's access tokens must be issued for; default: the public URL
    session_hours: Positive = 12

    digest_slack_source: str | None = None  # the Slack source whose app sends the digest
    smtp_url: SecretStr | None = None
    digest_from: str | None = None

    capture_retention_days: Positive | None = None
    rejection_retention_days: Positive | None = None
    audit_retention_days: Positive | None = None

    requests_per_minute: int = Field(default=30_000, gt=0)  # for one token, in one process
    failed_sign_ins_per_minute: int = Field(default=120, gt=0)  # from one address, in one process
    break_glass: bool = False
    log_format: Literal["text", "json"] = "text"

    embedding_model: str | None = None  # unset: whichever the database was embedded with
    embedding_file: str = "onnx/model_quantized.onnx"

    source_urls: list[str] = []  # base URLs that an admin may give a source through the API or the pages
    group_refresh_minutes: Positive = 5
    group_stale_minutes: Positive = 15

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, TomlConfigSettingsSource(settings_cls, home_folder() / "config.toml")


@cache
def settings() -> Settings:
    try:
        return Settings(home=home_folder())
    except ValidationError as error:
        cause = explain(error.errors()).replace("Extra inputs are not permitted", "there is no such setting")
        raise BadInput(f"Bad setting: {cause}. Check ONRECORD_* and {home_folder() / 'config.toml'}.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{home_folder() / 'config.toml'}: {error}") from None
    except SettingsError as error:
        raise BadInput(f"Bad setting: {error}. Lists and tables are written as JSON.") from None
