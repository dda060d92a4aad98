"""After an edit, hints do not wait for a whole plan."""

from tests.plan.layers import layered_model
from tests.server.editor import start_editor
from tests.server.test_staying_up import server_with

MODEL = layered_model(30)
LINE = "%act15 = math.tanh %masked15"
BARRED = "%cut = util.optimization_barrier %masked15 : !wide15\n  %act15 = math.tanh %cut"

NO_SECOND_WHOLE_PLAN = """
import time
from dispatchlens.session.analysis import Analysis
def predict(self, choice, usual, checkpoint, real=Analysis.predict):
    while b"%cut" in self.parsed.data:
        checkpoint()
        time.sleep(0.01)
    return real(self, choice, usual, checkpoint)
Analysis.predict = predict
"""

WRONG_REVISION = """
from dispatchlens.session.analysis import Analysis
def revise(self, choice, checkpoint, real=Analysis.revise):
    plan = real(self, choice, checkpoint)
    if plan:
        plan.dispatches = plan.dispatches[:1]
    return plan
Analysis.revise = revise
"""


def server_noting(path, setup):
    """It makes the file once it can revise, and never asks the compiler, whose answer also refreshes hints."""
    noting = f"""
from dispatchlens.session.part import Part
def prepare(self, checkpoint, real=Part.prepare_for_edits):
    real(self, checkpoint)
    open({str(path)!r}, "w").close()
Part.prepare_for_edits = prepare
Part.can_confirm = lambda self, flags=(): False
"""
    return server_with(setup + noting)


async def shown(document):
    """Less each tooltip's last line, which says whether the compiler has confirmed the plan yet."""
    return [(each.position, each.label, each.tooltip.splitlines()[:-1]) for each in await document.hints()]


async def fresh_hints():
    async with start_editor() as editor:
        return await shown(await editor.open(MODEL.replace(LINE, BARRED)))


async def test_they_are_those_of_a_fresh_open(tmp_path):
    recorded = tmp_path / "recorded"
    async with start_editor(command=server_noting(recorded, NO_SECOND_WHOLE_PLAN)) as editor:
        document = await editor.open(MODEL)
        before = await shown(document)
        await editor.wait_until(recorded.exists)
        await document.replace(LINE, BARRED)
        assert before != await shown(document) == await fresh_hints()


async def test_the_whole_plan_has_the_last_word(tmp_path):
    recorded = tmp_path / "recorded"
    async with start_editor(command=server_noting(recorded, WRONG_REVISION)) as editor:
        document = await editor.open(MODEL)
        await document.hints()
        await editor.wait_until(recorded.exists)
        refreshes = editor.refreshes
        await document.replace(LINE, BARRED)
        await editor.wait_until(lambda: editor.refreshes > refreshes)
        assert await shown(document) == await fresh_hints()


COUNTING_VIEWS = """
import gc
from dispatchlens_server.lsp.server import Server
from dispatchlens_server.lsp.view import View
def set_view(self, *arguments, real=Server.set_view):
    real(self, *arguments)
    gc.collect()
    with open({path!r}, "w") as file:
        print(sum(isinstance(each, View) for each in gc.get_objects()), file=file)
Server.set_view = set_view
"""


async def test_earlier_versions_are_let_go(tmp_path):
    count = tmp_path / "count"
    async with start_editor(command=server_with(COUNTING_VIEWS.format(path=str(count)))) as editor:
        document = await editor.open(MODEL)
        for old, new in [(LINE, BARRED), (BARRED, LINE)] * 10:
            await document.replace(old, new)
            await document.hints()
    assert int(count.read_text()) < 10  # Work that has yet to notice an edit still holds a few.


ENDLESS_TRIALS = """
import time
from dispatchlens.ide.explaining import what_if
def try_flag(part, plan, flag, checkpoint):
    open({path!r}, "w").close()
    while True:
        checkpoint()
        time.sleep(0.01)
what_if.try_flag = try_flag
"""


async def test_a_hover_does_not_wait_for_the_flags_that_the_last_one_is_trying(tmp_path):
    trying = tmp_path / "trying"
    async with start_editor(command=server_with(ENDLESS_TRIALS.format(path=str(trying)))) as editor:
        document = await editor.open(MODEL)
        await document.hover("linalg.matmul ins(%act15")
        await editor.wait_until(trying.exists)
        assert "_matmul_8x16x152_f32" in await document.hover("linalg.matmul ins(%act16")
