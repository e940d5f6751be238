"""Where object storage is reached."""

from dataclasses import dataclass

from corpusmill.setting import setting
from corpusmill.store.locations import refuse_credentials


@dataclass(frozen=True)
class StorageSettings:
    endpoint: str | None = setting(
        None, "The URL of a store that speaks S3 or GCS. For S3, by default `AWS_ENDPOINT_URL`."
    )

    def __post_init__(self) -> None:
        refuse_credentials(self.endpoint or "")
        if self.endpoint and not self.endpoint.startswith(("http://", "https://")):
            raise ValueError("endpoint must start with http:// or https://")
