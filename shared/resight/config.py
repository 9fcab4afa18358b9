"""Settings of the gateway and the workers, read from `RESIGHT_*` variables."""

from functools import cache
from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from resight.contract.status import Limits


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(
        env_prefix="RESIGHT_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    host: str = "127.0.0.1"
    port: int = 8750
    api_key: SecretStr | None = None
    read_key: SecretStr | None = None

    redis_url: SecretStr = Field(description="Queues and job records; also the index, by default.")
    index_url: SecretStr | None = Field(None, description="A Redis, or one node of a Redis Cluster.")
    s3_url: str
    s3_access_key: SecretStr
    s3_secret_key: SecretStr
    s3_bucket: str = "resight"
    s3_region: str = "us-east-1"
    s3_folder: Path | None = Field(
        None, description="Where a local store keeps its data, to report free disk."
    )

    sweep_seconds: float = Field(3600, gt=0, description="How often leftovers are cleared, and at what age.")


@cache
def settings() -> Settings:
    return Settings()
