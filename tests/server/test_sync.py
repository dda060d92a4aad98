import pytest
from lsprotocol import types

from tests.server.editor import start_editor

ADD = """\
func.func @f(%a: f32) -> f32 attributes {note = "é😀"} { %b = arith.addf %a, %a : f32 // 漢\x0c\u2028字
  return %b : f32
}"""


def errors(found):
    return [(each.code, each.range) for each in found if each.severity == types.DiagnosticSeverity.Error]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_columns_are_counted_in_the_agreed_encoding(encoding):
    async with start_editor(encoding) as editor:
        assert editor.capabilities.position_encoding == encoding
        document = await editor.open(ADD)
        assert errors(await document.diagnostics()) == []
        await document.replace("%a : f32", "%gone : f32")
        assert errors(await document.diagnostics()) == [("undefined-value", document.range_of("%gone"))]
        await document.replace("%gone", "%a")
        assert errors(await document.diagnostics()) == []


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
async def test_only_the_protocols_line_endings_end_a_line(editor, ending):
    document = await editor.open(ADD.replace("\n", ending))
    await document.replace("return %b", "return %gone")
    assert errors(await document.diagnostics()) == [("undefined-value", document.range_of("%gone"))]


async def test_a_change_may_replace_the_whole_text(editor):
    document = await editor.open("nonsense")
    assert errors(await document.diagnostics())
    document.version += 1
    identifier = types.VersionedTextDocumentIdentifier(document.version, document.uri)
    change = types.TextDocumentContentChangeWholeDocument(ADD)
    editor.client.text_document_did_change(types.DidChangeTextDocumentParams(identifier, [change]))
    assert errors(await document.diagnostics()) == []


async def test_closing_a_file_clears_its_diagnostics(editor):
    document = await editor.open("nonsense")
    assert await document.diagnostics()
    document.close()
    await editor.wait_until(lambda: not editor.published[document.uri].diagnostics)
    assert await document.hints() is None
