import json
from datetime import datetime, timedelta

import jsonschema
import pytest
import yaml

from outlier_core.config.file import json_schema, load_config
from outlier_core.model.errors import ConfigError
from tests.support import ROOT


@pytest.fixture
def load(project):
    return lambda text: load_config(project.write(text, "c.yaml"))


@pytest.fixture
def complaints(load):
    def lines(text):
        with pytest.raises(ConfigError) as caught:
            load(text)
        return str(caught.value).splitlines()

    return lines


def test_every_error_comes_at_once_with_its_line_and_a_hint(complaints):
    lines = complaints(
        "outptu: x\n"
        "datasets:\n"
        "  a:\n"
        "    source: a.csv\n"
        "    tiem: t\n"
        "    clean: medain\n"
        "    detectors:\n"
        "      - {method: tukey, k: much}\n"
        "      - {method: zcore}\n"
        "      - {method: zscore, treshold: 2}\n"
        "    clean: drop\n"
    )
    expected = [
        ("line 1:", "Did you mean 'output'?"),
        ("line 5:", "Did you mean 'time'? Allowed: source,"),
        ("line 6:", "Did you mean 'median'? Allowed: flag, drop"),
        ("line 8:", "detectors[0].k: This must be a number, not 'much'"),
        ("line 9:", "Did you mean 'zscore'?"),
        ("line 10:", "Did you mean 'threshold'?"),
        ("line 11:", "repeated: it is also on line 6"),
    ]
    assert len(lines) == len(expected)
    for line, (place, hint) in zip(lines, expected, strict=True):
        assert f"c.yaml, {place}" in line
        assert hint in line


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("resample: {every: D}", "needs the rows' time"),
        ("time: t, resample: {every: 15m}", "not a bin width"),
        ("time: t, resample: {every: D, agg: [mean, avg]}", "'avg' is not an aggregate"),
        ("time: {columns: t, timezone: Europe/Berln}", "Did you mean 'Europe/Berlin'"),
        ("fail_if: {outlier_share: 5}", "less than or equal to 1"),
        ("vote: most", "not a vote"),
        ("accept: [{note: all}]", "Say which rows"),
        ("time: t, accept: [{from: 25/12/2014}]", "is not a time"),
        ("schema: {v: {mni: 0}}", "Did you mean 'min'"),
        ("clean: {by_cause: {swaped: drop}}", "Did you mean 'swapped'"),
        ("geo: {lon: x}", "lat: This key is required"),
        ("rules: [{tolerate: 0.1}]", "exactly one of"),
        ("destination: '${NOT_SET_ANYWHERE}'", "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_wrong_values_say_what_to_do(complaints, keys, message):
    (line,) = complaints(f"datasets:\n  a: {{source: a.csv, {keys}}}\n")
    assert message in line
    assert "line 2" in line


def test_yaml_traps_do_no_harm(load):
    config = load(
        "datasets:\n"
        "  2024-01-01:\n"
        "    source: a.csv\n"
        "    time: 06:00\n"
        "    columns: [no, on, 007, 1.10]\n"
        "    detectors: [{method: range, max: 1e3}]\n"
        "    accept: [{from: 2014-12-25, to: 2014-12-25, where: {country: NO}}]\n"
        "    fail_if: {drift: no}\n"
    )
    dataset = config.datasets["2024-01-01"]
    assert dataset.time.columns == ["06:00"]
    assert dataset.columns == ["no", "on", "007", "1.10"]
    assert dataset.detectors[0].max == 1000
    assert dataset.accept[0].where == {"country": ["NO"]}
    assert dataset.accept[0].to == datetime(2014, 12, 26) - timedelta(microseconds=1)
    assert dataset.fail_if.drift is False


def test_defaults_are_replaced_but_gates_merge(load):
    config = load(
        "defaults: {clean: {action: clip, by_column: {x: drop}}, key: id,\n"
        "  fail_if: {rows_below: 5}}\n"
        "datasets:\n"
        "  a: &a {source: a.csv, clean: blank, fail_if: {outlier_share: 0.1}}\n"
        "  b: {<<: *a, source: b.csv, key: null}\n"
    )
    a, b = config.datasets.values()
    assert (a.clean.action, a.clean.by_column, a.key) == ("blank", {}, ["id"])
    assert (a.fail_if.rows_below, a.fail_if.outlier_share) == (5, 0.1)
    assert (b.clean.action, b.key) == ("blank", [])


def test_a_wrong_default_is_reported_once_where_it_stands(complaints):
    (line,) = complaints("defaults:\n  clean: fix\ndatasets: {a: {source: a}, b: {source: b}}")
    assert "line 2: defaults.clean" in line


def test_paths_are_relative_to_the_config(load, project):
    config = load("datasets: {a: {source: data/a.csv}}")
    assert config.output == project.folder / "reports"
    assert config.datasets["a"].source.path == str(project.folder / "data/a.csv")


def test_variables_are_read_anywhere_and_never_as_yaml(load, monkeypatch):
    monkeypatch.setenv("K", "2.5")
    monkeypatch.setenv("COLUMN", "a: [b]")
    config = load(
        "datasets:\n  a:\n    source: a.csv\n    columns: ['${COLUMN}', '$${K}']\n"
        "    detectors:\n      - method: tukey\n        k: ${K}\n"
    )
    assert config.datasets["a"].detectors[0].k == 2.5
    assert config.datasets["a"].columns == ["a: [b]", "${K}"]
    assert "k: ${K}" in config.written("a")


@pytest.mark.parametrize("name", ["../x", "/tmp/x", "..", "a/b", "a\\b", ".work", "index.html", ""])
def test_a_name_cannot_lead_out_of_its_folder(complaints, name):
    (line,) = complaints(yaml.safe_dump({"datasets": {name: {"source": "a.csv"}}}))
    assert "becomes a folder" in line


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "A config is a mapping"),
        ("datasets:\n\ta: 1", "line 2: Not valid YAML"),
        ("datasets: " + "[" * 5000 + "]" * 5000, "nests deeper"),
        ("a: &a [*a]", "nests deeper"),
        ("#" * 2_000_001, "larger than"),
        (
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "more values",
        ),
    ],
    ids=["empty", "tab", "deep", "endless", "large", "aliases"],
)
def test_what_is_no_config_gets_one_line(complaints, text, message):
    (line,) = complaints(text)
    assert message in line


def test_a_wrong_alert_address_is_named_but_not_shown(complaints):
    (line,) = complaints("notify: [nonsense://hunter2]\ndatasets: {a: {source: a.csv}}")
    assert "notify[0]" in line
    assert "hunter2" not in line


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.name)
def test_examples_load_and_satisfy_the_json_schema(path):
    assert load_config(path).datasets
    as_editors_read_it = json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str))
    jsonschema.validate(as_editors_read_it, json_schema())


def test_the_json_schema_refuses_an_unknown_key():
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"datasets": {"a": {"source": "a.csv", "tiem": "t"}}}, json_schema())
