"""Where object storage is reached."""

from dataclasses import dataclass

from corpusmill.io.locations import refuse_credentials
from corpusmill.setting import Section, setting


@dataclass(frozen=True)
class StorageSettings(Section, name="storage"):
    endpoint: str | None = setting(
        None, "The URL of a store that speaks S3 or GCS. For S3, by default `AWS_ENDPOINT_URL`."
    )

    def __post_init__(self) -> None:
        refuse_credentials(self.endpoint or "")
        if self.endpoint and not self.endpoint.startswith(("http://", "https://")):
            raise ValueError("endpoint must start with http:// or https://")
