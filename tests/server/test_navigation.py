import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.server.editor import position_of

TEXT = """func.func @other(%x: f32) {
  return
}
// -----
func.func @f(%x: f32) -> f32 attributes {a.b = "😀", c.d = @f} {
  %y = arith.mulf %x, %x : f32 loc(#loc1)
  return %y : f32
}
#loc1 = loc("model.py":12:5)
"""


def applied(document, workspace_edit):
    text = document.text
    index = {
        (at.line, at.character): each for each in range(len(text) + 1) if (at := position_of(text, each))
    }
    edits = [
        (
            index[each.range.start.line, each.range.start.character],
            index[each.range.end.line, each.range.end.character],
            each.new_text,
        )
        for each in workspace_edit.changes[document.uri]
    ]
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


async def test_definition_references_and_highlights(editor):
    document = await editor.open(TEXT)
    client, at = editor.client, document.at("%x, %x")
    (definition,) = await client.text_document_definition_async(types.DefinitionParams(document.id, at))
    assert definition.range.start == document.at("%x: f32) ->")
    context = types.ReferenceContext(include_declaration=False)
    references = await client.text_document_references_async(types.ReferenceParams(context, document.id, at))
    assert [each.range.start for each in references] == [at, document.at("%x : f32")]
    params = types.DocumentHighlightParams(document.id, document.at("@f}"))
    highlights = await client.text_document_document_highlight_async(params)
    assert [(each.range.start, each.kind) for each in highlights] == [
        (document.at("@f("), types.DocumentHighlightKind.Write),
        (document.at("@f}"), types.DocumentHighlightKind.Read),
    ]


async def test_rename(editor):
    document = await editor.open(TEXT)
    client, at = editor.client, document.at("%y")
    prepared = await client.text_document_prepare_rename_async(types.PrepareRenameParams(document.id, at))
    assert (prepared.range, prepared.placeholder) == (document.range_of("%y"), "%y")
    edit = await client.text_document_rename_async(types.RenameParams(document.id, at, "square"))
    assert applied(document, edit) == TEXT.replace("%y", "%square")
    with pytest.raises(JsonRpcException, match="already in use"):
        await client.text_document_rename_async(types.RenameParams(document.id, at, "%x"))


async def test_a_location_leads_to_its_file_if_there_is_one(editor, tmp_path):
    document = await editor.open(TEXT, (tmp_path / "model.mlir").as_uri())
    params = types.DefinitionParams(document.id, document.at("#loc1)"))
    (alias,) = await editor.client.text_document_definition_async(params)
    assert alias.range.start == document.at("#loc1 =")
    (tmp_path / "model.py").touch()
    (place,) = await editor.client.text_document_definition_async(params)
    assert (place.uri, place.range.start) == ((tmp_path / "model.py").as_uri(), types.Position(11, 4))


async def test_hover_shows_users_text_as_code(editor):
    document = await editor.open(
        '#note = "``` [link](x)"\n%t = tensor.empty() {a.b = #note} : tensor<256xf32>'
    )
    assert "256 elements, 1 KiB" in await document.hover("%t")
    assert '````mlir\n#note = "``` [link](x)"\n````' in await document.hover("#note}")


async def test_outline_and_folds_of_a_pass_dump(editor):
    section = "// -----// IR Dump After {} //----- //\nfunc.func @f() {{\n  return\n}}\n"
    document = await editor.open(section.format("A (a)") + section.format("B (b)"))
    await document.hover("func.func")
    symbols = await editor.client.text_document_document_symbol_async(types.DocumentSymbolParams(document.id))
    assert [each.name for each in symbols] == ["IR Dump After A (a)", "@f", "IR Dump After B (b)"]
    folds = await editor.client.text_document_folding_range_async(types.FoldingRangeParams(document.id))
    assert [(each.start_line, each.end_line) for each in folds] == [(0, 3), (1, 2), (4, 7)]


async def test_completion_replaces_the_sigil_too(editor):
    document = await editor.open(TEXT)
    await document.replace("return %y :", "return % :")
    typed = document.range_of("% :").start
    cursor = types.Position(typed.line, typed.character + 1)
    found = await editor.client.text_document_completion_async(types.CompletionParams(document.id, cursor))
    assert [(each.label, each.text_edit.range) for each in found.items] == [
        (name, types.Range(typed, cursor)) for name in ("%y", "%x")
    ]
    assert (await editor.client.completion_item_resolve_async(found.items[0])).detail == "f32"


def decoded(editor, document, data):
    legend, lines = editor.capabilities.semantic_tokens_provider.legend, document.text.splitlines()
    line = column = 0
    for at in range(0, len(data), 5):
        down, right, length, type, _ = data[at : at + 5]
        line, column = line + down, right + column * (down == 0)
        units = lines[line].encode("utf-16-le")[2 * column : 2 * (column + length)]
        yield units.decode("utf-16-le"), legend.token_types[type]


async def test_semantic_tokens_in_full_in_a_range_and_as_a_difference(editor):
    document, client = await editor.open(TEXT), editor.client
    line = types.SemanticTokensRangeParams(document.id, document.range_of("attributes"))
    tokens = list(
        decoded(editor, document, (await client.text_document_semantic_tokens_range_async(line)).data)
    )
    assert tokens[0] == ("func.func", "function")
    assert tokens[-3:] == [('"😀"', "string"), ("c.d", "property"), ("@f", "namespace")]

    before = await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(document.id))
    await document.replace("  return %y", "\n  %z = math.exp %y : f32\n  return %z")
    params = types.SemanticTokensDeltaParams(document.id, before.result_id)
    (edit,) = (await client.text_document_semantic_tokens_full_delta_async(params)).edits
    after = await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(document.id))
    assert [*before.data[: edit.start], *edit.data, *before.data[edit.start + edit.delete_count :]] == list(
        after.data
    )
    assert ("math.exp", "function") in decoded(editor, document, after.data)


async def actions(document, range, only=None):
    params = types.CodeActionParams(document.id, range, types.CodeActionContext([], only))
    offered = await document.client.text_document_code_action_async(params)
    return {each.title: each.edit for each in offered if isinstance(each, types.CodeAction)}


async def test_one_upgrade_and_all(editor):
    old = "func @f() {\r\n  return\r\n}\r\n// -----\r\nfunc @g() {\r\n  return\r\n}"
    document = await editor.open(old)
    offered = await actions(document, document.range_of("func"))
    assert applied(document, offered["Upgrade to `func.func`"]) == old.replace("func", "func.func", 1)
    on_save = await actions(document, document.range_of("return"), ["source.fixAll"])
    assert [applied(document, edit) for edit in on_save.values()] == [old.replace("func", "func.func")]


async def test_a_lint_can_be_fixed_ignored_or_given_a_level(editor):
    text = "func.func @f() {\n  %c = arith.constant 1 : i1\n  return\n}"
    document = await editor.open(text)
    offered = await actions(document, document.range_of("%c"), ["quickfix"])
    assert [applied(document, edit) for edit in offered.values()] == [
        "func.func @f() {\n  return\n}",
        text.replace("%c", "// dispatchlens: ignore[unused-result]\n  %c"),
    ]
    editor.configure(lints={"unused-result": "error"})
    await document.diagnostics(
        lambda found: [each.severity for each in found] == [types.DiagnosticSeverity.Error]
    )
