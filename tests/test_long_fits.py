"""Fits that go on, are interrupted or killed, or are shared between processes."""

import os
import pickle
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss
from small import classifier, regressor, same, table
from torch.nn import functional as F

from interpretabnet import InterpreTabNetClassifier, TabNetClassifier, stability_study

X, value, label = table()
X_test, value_test, label_test = table(500, seed=99)


def start(code, *arguments, **options):
    """Run `code` in a new Python, which can import this folder's modules."""
    path = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    command = [sys.executable, *arguments, str(code)]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path} | options.pop("env", {}), **options)


@pytest.fixture(scope="module")
def streamed():
    model = classifier()
    for seed in range(10):
        chunk, _, y = table(seed=seed)
        model = pickle.loads(pickle.dumps(model.partial_fit(chunk, y)))
    return model


def test_chunks_make_one_good_model(streamed):
    assert streamed.score(X_test, label_test) > 0.92 and list(streamed.history_.index) == list(range(1, 11))
    assert classifier().partial_fit(X, label).score(X_test, label_test) < streamed.score(X_test, label_test)


@pytest.mark.parametrize(
    "chunks",
    [np.arange(30)[:, None], np.arange(60).reshape(-1, 3), [np.flatnonzero(label == "no")]],
    ids=["one row", "three rows", "one class"],
)
def test_odd_later_chunks_do_no_harm(streamed, chunks):
    model = pickle.loads(pickle.dumps(streamed))
    for rows in chunks:
        model.partial_fit(X.iloc[rows], label[rows])
    assert model.score(X_test, label_test) > 0.85 and not same(model, streamed, X)


@pytest.mark.parametrize("kind", [InterpreTabNetClassifier, TabNetClassifier])
def test_a_few_more_rows_do_not_undo_a_fit(kind):
    rows, number, _ = table(3600)
    y = number + np.random.default_rng(1).normal(0, 0.5, 3600) > 0
    model = kind(n_members=4, max_epochs=25, random_state=0).fit(rows[:400], y[:400])
    before = log_loss(y[600:], model.predict_proba(rows[600:]))
    for start in range(400, 600, 50):
        model.partial_fit(rows[start : start + 50], y[start : start + 50])
        assert before != log_loss(y[600:], model.predict_proba(rows[600:])) < 1.02 * before


def test_a_checkpoint_folder_may_lie_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    classifier(max_epochs=1, checkpoint="~/state").fit(X, label)
    assert [path.name for path in tmp_path.iterdir()] == ["state"]


def test_classes_are_settled_by_the_first_call():
    model = classifier().partial_fit(X[label == "no"], label[label == "no"], classes=["yes", "no"])
    assert list(model.partial_fit(X, label, classes=["no", "yes"]).classes_) == ["no", "yes"]
    with pytest.raises(ValueError, match="not the same as in the first call"):
        model.partial_fit(X, label, classes=["no", "yes", "maybe"])
    with pytest.raises(ValueError, match="'maybe', which is not among the classes"):
        model.partial_fit(X[:1], ["maybe"])


def test_warm_start_goes_on():
    model = regressor(max_epochs=3, warm_start=np.True_).fit(X, value)
    before = model.score(X_test, value_test)
    assert model.set_params(max_epochs=6).fit(X, value).score(X_test, value_test) > before
    assert list(model.history_.index) == list(range(1, 10)) and (model.best_epoch_ > 3).all()
    with pytest.raises(ValueError, match="n_d is 5, but the fitted model has 8"):
        model.set_params(n_d=5).fit(X, value)


def test_warm_start_holds_out_the_same_rows():
    seen = []
    model = regressor(max_epochs=1, warm_start=True, random_state=None)
    model.set_params(scoring=lambda model, rows, y: seen.append(list(rows.index)) or 0).fit(X, value).fit(X, value)
    assert seen[:2] == seen[2:]


def press_ctrl_c(at):
    """A loss that sends this process the signal in the middle of a step."""
    calls = count()

    def loss(outputs, truth):
        if next(calls) == at:
            signal.raise_signal(signal.SIGINT)
        return F.cross_entropy(outputs, truth)

    return loss


@pytest.fixture
def keyboard():
    """A test run that was started in the background ignores the signal."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.usefixtures("keyboard")
def test_ctrl_c_keeps_the_best_model_so_far():
    with pytest.warns(UserWarning, match="Interrupted after epoch"):
        model = classifier(loss=press_ctrl_c(at=43)).fit(X, label)
    done = len(model.history_)
    stopped = classifier(loss=F.cross_entropy, callback=lambda record: record["epoch"] == done).fit(X, label)
    assert 1 < done < 12 and same(model, stopped, X)


@pytest.mark.usefixtures("keyboard")
@pytest.mark.filterwarnings("ignore:Interrupted")
def test_ctrl_c_stops_what_has_no_model_to_keep(streamed):
    with pytest.raises(KeyboardInterrupt):
        classifier(loss=press_ctrl_c(at=3)).fit(X, label)
    with pytest.raises(KeyboardInterrupt):
        stability_study(classifier(loss=press_ctrl_c(at=43)), X, label, n_models=2)
    model = pickle.loads(pickle.dumps(streamed))
    with pytest.raises(KeyboardInterrupt):
        model.set_params(loss=press_ctrl_c(at=3)).partial_fit(X, label)
    assert same(model, streamed, X)


LONG = {"pretrain_epochs": 2, "mixup": 0.2, "schedule": "plateau", "decay_every": 1, "max_epochs": 8}


def test_a_killed_fit_resumes_to_the_same_model(tmp_path):
    (script := tmp_path / "fit.py").write_text(f"""
from sklearn.metrics import log_loss
from small import classifier, table
X, _, y = table()
def wait(record):
    if record["epoch"] == 3:
        input("waiting\\n")
classifier(**{LONG}, checkpoint="state", callback=wait).fit(X, y)
""")
    with start(script, cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "waiting\n"
        process.kill()
    whole, later = classifier(**LONG).fit(X, label), []
    resumed = clone(whole).set_params(checkpoint=tmp_path / "state", callback=later.append).fit(X, label)
    assert [record["epoch"] for record in later] == [4, 5, 6, 7, 8]
    assert same(resumed, whole, X) and resumed.history_.equals(whole.history_)


def test_a_fit_never_resumes_from_another(tmp_path):
    losses = [lambda out, truth: (out - truth).abs(), lambda out, truth: (out - truth) ** 2]
    for y, options in [(value, {}), (-value, {}), (value, {"gamma": 2}), *((value, {"loss": f}) for f in losses)]:
        model = regressor(max_epochs=2, **options)
        assert same(clone(model).set_params(checkpoint=tmp_path).fit(X, y), model.fit(X, y), X)


def test_a_damaged_checkpoint_is_named(tmp_path):
    model = classifier(max_epochs=1, checkpoint=tmp_path).fit(X, label)
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for content in (b"", whole[: len(whole) // 2], whole[:5000] + b"damage" * 50 + whole[5300:]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"{path.name} is damaged. Delete it"):
            model.fit(X, label)
    with pytest.raises(ValueError, match="checkpoint must be a folder"):
        model.set_params(checkpoint=path).fit(X, label)


@pytest.mark.skipif(sys.platform != "linux", reason="The loopback interface has another name.")
def test_two_processes_under_torchrun_train_one_model(tmp_path):
    (script := tmp_path / "fit.py").write_text("""
import os, pathlib, pickle
from sklearn.metrics import log_loss
from small import classifier, table
rank, (X, _, y) = int(os.environ["RANK"]), table(600)
try:
    classifier(distributed=True).fit(X[rank:], y[rank:])
except ValueError as error:
    refusal = str(error)
model = classifier(distributed=True, random_state=rank, checkpoint="state", scoring="roc_auc").fit(X, y)
pathlib.Path(f"{rank}.pickle").write_bytes(pickle.dumps((model, refusal)))
""")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    meeting = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--rdzv-conf=is_host=1"]
    with start(script, *torchrun, *meeting, cwd=tmp_path, env={"GLOO_SOCKET_IFNAME": "lo"}) as process:
        try:
            assert process.wait(timeout=300) == 0
        finally:
            process.terminate()
    (first, refusal), (second, _) = (pickle.loads((tmp_path / f"{rank}.pickle").read_bytes()) for rank in (0, 1))
    assert "every process must pass the same table" in refusal
    weights = first.network_.state_dict()
    assert all(tensor.equal(weights[name]) for name, tensor in second.network_.state_dict().items())
    rows, _, y = table(600)
    alone = clone(first).set_params(distributed=False, checkpoint=None).fit(rows, y)
    assert first.score(X_test, label_test) > max(alone.score(X_test, label_test) - 0.03, 0.9)
