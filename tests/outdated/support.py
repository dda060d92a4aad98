from dispatchlens.document.snapshot import Snapshot
from dispatchlens.outdated.fixing import upgraded
from dispatchlens.weights import restore_weights


def upgrade(text):
    snapshot = upgraded(Snapshot.of(text))
    return restore_weights(snapshot.text.data.decode())


def codes(text):
    return [each.code for part in Snapshot.of(text).parts for each in part.errors()]
