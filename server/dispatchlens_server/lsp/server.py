"""The language server's state, and the ways in which a feature plugs into it."""

from __future__ import annotations

import asyncio
import inspect
import logging
import os
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Final, NamedTuple, TypeAlias, TypeVar

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.exceptions import FeatureRequestError, JsonRpcContentModified, JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from dispatchlens.session.part import Part
from dispatchlens.session.settings import Settings
from dispatchlens.session.snapshot import Snapshot
from dispatchlens_server.lsp.lenses import Lens
from dispatchlens_server.lsp.protocol import VIEWS_ON_ARRIVAL, Protocol
from dispatchlens_server.lsp.uris import ByUri
from dispatchlens_server.lsp.view import OutdatedError, View, detached_task
from dispatchlens_server.lsp.worker import Worker

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])
MaybeAsync: TypeAlias = T | Awaitable[T]

_REQUEST_FAILED: Final = -32803


class RequestFailed(JsonRpcException):
    """Raise this with one clear line to refuse a request or a command."""

    CODE = _REQUEST_FAILED
    MESSAGE = "Request failed"


class HoverSection(NamedTuple):
    start: int
    end: int
    markdown: str


class Server(LanguageServer):
    def __init__(self, version: str, flags: tuple[str, ...]) -> None:
        super().__init__("dispatchlens", version, protocol_cls=Protocol)
        self.views: ByUri[View] = ByUri()
        self.worker = Worker()
        self.flags = flags  # From the command line.
        self.settings: dict[str, Any] = {}  # The client's `dispatchlens` section.
        self.has_configuration = False  # Whether `settings` came from it, not from `initialize`.
        self.analysis_settings = Settings(flags)
        self.scratch: str | None = None  # For the documents that show results.
        # Features append to these.
        self.hovers: list[Callable[[View, Part, int], MaybeAsync[HoverSection | None]]] = []
        self.code_actions: list[
            Callable[[View, types.CodeActionParams], MaybeAsync[list[types.CodeAction]]]
        ] = []
        self.code_action_kinds: list[str] = []
        # Hints between two offsets, which are shown before those that name dispatches.
        self.inlay_hints: list[Callable[[View, Part, int, int], MaybeAsync[list[types.InlayHint]]]] = []
        self.code_lenses: list[Callable[[View, Part], MaybeAsync[list[Lens]]]] = []
        self.on_view: list[Callable[[View], None]] = []  # After an open, an edit or a change of settings.
        self.on_read: list[Callable[[View], None]] = []  # Once its parts in use have been read.
        self.on_close: list[Callable[[View], None]] = []
        self.on_settings: list[Callable[[], None]] = []
        self.on_exit: list[Callable[[], None]] = []
        self._faulty_features: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    def query(self, method: str, options: object = None, retry: bool = False) -> Callable[[F], F]:
        """Register `handler(view, params)` for a request about a document. It may be `async`.

        If an edit overtakes an `async` handler, the client is told so; with `retry` it runs again.
        """

        def register(handler: F) -> F:
            def answer(params: Any) -> Any:
                view = self.views.get(params.text_document.uri)
                return None if view is None else self.guarded(handler, view, params)

            async def answer_later(params: Any) -> Any:
                uri = params.text_document.uri
                view = VIEWS_ON_ARRIVAL.get().get(uri)
                while view is not None:
                    with suppress(OutdatedError):
                        result = None if view.is_outdated else await self._awaited(handler, view, params)
                        if not view.is_outdated:
                            return result
                    if not retry:
                        raise JsonRpcContentModified
                    view = self.views.get(uri)
                return None

            self.feature(method, options)(answer_later if inspect.iscoroutinefunction(handler) else answer)
            return handler

        return register

    def document_command(self, name: str) -> Callable[[F], F]:
        """Register `handler(view, arguments)` for a command whose one argument is `{"uri": ..., ...}`."""

        def register(handler: F) -> F:
            async def execute(arguments: Any = None) -> Any:
                uri = arguments.get("uri") if isinstance(arguments, dict) else None
                view = VIEWS_ON_ARRIVAL.get().get(str(uri))
                if view is None:
                    raise RequestFailed(f"{name} needs the `uri` of an open file")
                view.snapshot.lease.hold(command := object())  # A run goes on through edits.
                try:
                    result = handler(view, arguments)
                    return await result if inspect.isawaitable(result) else result
                except OutdatedError:
                    raise JsonRpcContentModified from None
                finally:
                    view.snapshot.lease.release(command)

            self.command(name)(execute)
            return handler

        return register

    async def collect(self, providers: Iterable[Callable[..., MaybeAsync[T]]], *arguments: object) -> list[T]:
        """Each provider's answer, leaving out the empty ones and those that fail."""
        answers = [await self._awaited(provider, *arguments) for provider in providers]
        return [answer for answer in answers if answer]

    def guarded(self, function: Callable[..., T], *arguments: object) -> T | None:
        with self._guard(function, ()):
            return function(*arguments)
        return None

    async def _awaited(self, function: Callable[..., Any], *arguments: object) -> Any:
        with self._guard(function, arguments):
            result = function(*arguments)
            return await result if inspect.isawaitable(result) else result
        return None

    @contextmanager
    def _guard(self, function: Callable[..., object], arguments: tuple[object, ...]) -> Iterator[None]:
        """Turn a feature's fault into one message, however often it recurs."""
        try:
            yield
        except (OutdatedError, JsonRpcException):
            raise
        except Exception as error:
            if any(isinstance(each, View) and each.snapshot.lease.is_over for each in arguments):
                raise OutdatedError from None  # Its IR has been changed under it.
            feature = getattr(function, "func", function).__module__.rpartition(".")[2].replace("_", " ")
            self._report_fault(feature, error)

    def _report_fault(self, feature: str, error: Exception) -> None:
        if feature not in self._faulty_features:
            self._faulty_features.add(feature)
            logging.error("A fault in %s", feature, exc_info=error)
            self.tell(f"a fault in {feature}: {error!r}. The other features keep working.")

    def report_server_error(self, error: Exception, source: Any) -> None:
        if source is not FeatureRequestError:
            self._report_fault("the protocol", error)

    def tell(self, message: str, type: types.MessageType = types.MessageType.Error) -> None:
        self.window_show_message(types.ShowMessageParams(type, f"Dispatchlens: {message}"))

    def spawn(self, function: Callable[..., Coroutine[Any, Any, None]], *arguments: object) -> None:
        """Start `function(*arguments)` on the loop. It ends quietly if an edit overtakes it."""

        async def quietly() -> None:
            with suppress(OutdatedError, JsonRpcException):
                await self._awaited(function, *arguments)

        task = detached_task(quietly())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def client_supports(self, capability: str) -> bool:
        """`capability` is a path such as `workspace.inlay_hint.refresh_support`."""
        return bool(get_capability(self.client_capabilities, capability))

    def refresh(self) -> None:
        """Ask the client to fetch hints, lenses and colours again, as they changed with no edit."""
        if self.client_supports("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)
        if self.client_supports("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)
        if self.client_supports("workspace.semantic_tokens.refresh_support"):
            self.workspace_semantic_tokens_refresh(None)

    @property
    def encoding(self) -> str:
        return types.PositionEncodingKind(
            self.workspace.position_encoding or types.PositionEncodingKind.Utf16
        ).value

    @property
    def folders(self) -> list[str]:
        """The URIs of the workspace's folders."""
        return list(self.workspace.folders) or [*filter(None, [self.workspace.root_uri])]

    @property
    def root_folder(self) -> str:
        """Where the relative paths of settings start."""
        return (to_fs_path(self.folders[0]) if self.folders else None) or ""

    def settings_for(self, uri: str) -> Settings:
        return self.analysis_settings._replace(
            folder=os.path.dirname(to_fs_path(uri) or "") or self.root_folder
        )

    def set_view(self, uri: str, version: int, snapshot: Snapshot) -> None:
        view = View(uri, version, snapshot, self.encoding, self.worker)
        if previous := self.views.get(uri):
            view.succeed(previous)
        self.views[uri] = view
        for listener in self.on_view:
            self.guarded(listener, view)

    def close_view(self, uri: str) -> None:
        if view := self.views.pop(uri, None):
            view.outdate()
            self.worker.close_lanes(uri)
            # The caches serve every file, so they are worth keeping while a larger one is open.
            if all(
                len(each.snapshot.text.data) <= len(view.snapshot.text.data) for each in self.views.values()
            ):
                self.worker.give_memory_back()
            for listener in self.on_close:
                self.guarded(listener, view)

    def close(self) -> None:
        for view in self.views.values():
            view.outdate()  # This ends any compiler that is working for it.
        for listener in self.on_exit:
            with suppress(Exception):
                listener()
        self.worker.wait_briefly()
