"""The released arguments of `PostFields`."""

from collections.abc import Sequence

from telescope.files import fields


class PostFields(fields.PostFields):
    def __init__(
        self,
        text_field: str = "text",
        id_field: str = "id",
        language_field: str | None = None,
        keep_fields: Sequence[str] = (),
    ) -> None:
        super().__init__(text_field, id_field, language_field, keep_fields)
        self.for_records()
