"""Controls for what a Keras file does not record. The options and the remedies both show them."""

from core.network import KERAS_BACKENDS
from gui.fields import Choice, Field
from gui.session import Session


class KerasVersionField(Field):
    def __init__(self, session: Session, name: str = "Keras version") -> None:
        super().__init__(
            name, lambda text: session.change(keras_version=text or None), "From the file"
        )
        self._session = session
        session.request_changed.connect(self._show_value)
        self._show_value()

    def _show_value(self) -> None:
        request = self._session.request
        if (version := (request and request.keras_version) or "") != self.taken:
            self.display(version)


class KerasBackendChoice(Choice):
    def __init__(
        self, session: Session, name: str = "Keras backend", default_title: str = "From the file"
    ) -> None:
        super().__init__(name, lambda backend: session.change(keras_backend=backend))
        self._default_title = default_title
        self._session = session
        session.request_changed.connect(self._show_value)
        self._show_value()

    def _show_value(self) -> None:
        backend = self._session.request.keras_backend if self._session.request else None
        self.offer({x: x or self._default_title for x in (None, *KERAS_BACKENDS, backend)}, backend)
