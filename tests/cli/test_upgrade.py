def test_prints_the_upgraded_file_and_leaves_the_original(cli, tmp_path):
    old = "func @f() {\n  return\n}\n"
    (tmp_path / "old.mlir").write_text(old)
    result = cli("upgrade", tmp_path / "old.mlir")
    assert (result.returncode, result.stdout, result.stderr) == (0, "func." + old, "")
    assert (tmp_path / "old.mlir").read_text() == old


def test_names_what_it_cannot_upgrade(cli, tmp_path):
    (tmp_path / "old.mlir").write_text("\n%rank = flow.dispatch.workgroup.rank : index\n")
    result = cli("upgrade", tmp_path / "old.mlir")
    assert result.returncode == 1
    assert "line 2 of the output: `flow.dispatch.workgroup.rank` is outdated" in result.stderr
