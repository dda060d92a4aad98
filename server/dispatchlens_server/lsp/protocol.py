"""Where we depart from pygls: we keep our own text, and no request goes unanswered."""

from __future__ import annotations

import inspect
import json
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, Any, Final

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInternalError,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import LanguageServerProtocol, lsp_method

from dispatchlens_server.lsp.uris import ByUri
from dispatchlens_server.lsp.view import View

if TYPE_CHECKING:
    from dispatchlens_server.lsp.server import Server

# The open files as they were when the current message arrived. An `async` handler starts later, and
# by then an edit may have moved the positions that it was given.
VIEWS_ON_ARRIVAL: ContextVar[ByUri[View]] = ContextVar("views")
# The token with which the client asked for the current command's progress.
WORK_DONE_TOKEN: ContextVar[types.ProgressToken | None] = ContextVar("token", default=None)


# Before a method's name, this names the feature that answers it in a Python file.
IN_PYTHON: Final = "python/"


class JsonText(str):
    """A result that is JSON already."""


class Protocol(LanguageServerProtocol):
    _server: Server
    _is_initialized = False

    # pygls's own documents are slow on long lines, and end lines at characters where LSP does not.

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        self.fm.features[types.TEXT_DOCUMENT_DID_CLOSE](params)

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> Any:  # type: ignore[override]
        """Unlike pygls's own, this passes a cancellation on to the command."""
        if params.command not in self.fm.commands:
            raise JsonRpcInvalidParams(f"there is no command {params.command!r}")
        WORK_DONE_TOKEN.set(params.work_done_token)
        result = self.fm.commands[params.command](*params.arguments or ())
        return await result if inspect.isawaitable(result) else result

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method not in (None, types.EXIT) and (refusal := self._out_of_turn(method)):
            if hasattr(message, "id"):  # A notification is only dropped.
                self._send_response(message.id, error=refusal.to_response_error())
            return
        self._is_initialized |= method == types.INITIALIZE
        copy_context().run(self._hand_on, message, method)
        self._server.worker.note_activity()

    def _hand_on(self, message: Any, method: str | None) -> None:
        """pygls tells messages apart by structural types, which takes as long as applying an edit."""
        VIEWS_ON_ARRIVAL.set(self._server.views.copy())  # Any task that is started keeps them.
        if method is None or message.jsonrpc != self.VERSION:
            super().handle_message(message)
        elif hasattr(message, "id"):
            self._handle_request(message.id, self._method_for(method, message.params), message.params)
        else:
            self._handle_notification(self._method_for(method, message.params), message.params)

    def _method_for(self, method: str, params: Any) -> str:
        uri = str(getattr(getattr(params, "text_document", None), "uri", ""))
        return (
            IN_PYTHON + method if uri.endswith(".py") and IN_PYTHON + method in self.fm.features else method
        )

    def _out_of_turn(self, method: str | None) -> JsonRpcException | None:
        if self._shutdown:
            return JsonRpcInvalidRequest("shut down")
        if method == types.INITIALIZE:
            return JsonRpcInvalidRequest("initialized already") if self._is_initialized else None
        return None if self._is_initialized else JsonRpcServerNotInitialized()

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise

    def _send_response(
        self, msg_id: Any, result: Any = None, error: types.ResponseError | None = None
    ) -> None:
        if error is None and self.writer is not None:
            try:
                if not isinstance(result, JsonText):
                    result = json.dumps(result, default=self._serialize_message, allow_nan=False)
                body = f'{{"jsonrpc": "2.0", "id": {json.dumps(msg_id)}, "result": {result}}}'.encode()
            except Exception as fault:
                error = JsonRpcInternalError(f"the result is not JSON: {fault!r}").to_response_error()
            else:
                self.writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
                return
        super()._send_response(msg_id, error=error)
