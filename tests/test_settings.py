"""Where settings come from, and how a wrong one is reported."""

import traceback

import pytest
from hypothesis import given, strategies as st

from cuegraph import ConfigurationError, Limits, LlmOptions
from cuegraph.settings import Settings, checked_language, checked_locale, checked_timezone


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(file="", environment=(), **arguments):
        (tmp_path / "cuegraph.yaml").write_text(file)
        for name, value in dict(environment).items():
            monkeypatch.setenv(name, value)
        return Settings.load(**arguments)

    return load


def test_limits_merge_one_by_one(load):
    settings = load(
        "limits: {tokens: 1, subtasks: 1, tool_seconds: 1}",
        {"CUEGRAPH_LIMITS_TOOL_SECONDS": "2.5", "CUEGRAPH_LIMITS_TOKENS": "2"},
        limits=Limits(tokens=Limits().tokens),
    )
    assert settings.limits == Limits(subtasks=1, tool_seconds=2.5)


def test_a_model_or_a_server_is_replaced_whole_so_no_key_goes_to_another_host(load):
    file = "model: {model: a, api_key: k}\nneo4j: {uri: 'bolt://a', password: p}"
    settings = load(file, {"NEO4J_URI": "bolt://b"}, model=LlmOptions(model="b"))
    assert settings.model == LlmOptions(model="b")
    assert (settings.neo4j.uri, settings.neo4j.password) == ("bolt://b", None)


def test_none_and_empty_count_as_not_given(load):
    settings = load("domain: file\nlanguage:\nlimits:", {"CUEGRAPH_DOMAIN": ""}, domain=None)
    assert (settings.domain, settings.language, settings.timezone) == ("file", "en", None)


def test_variables_are_plain_text_and_unknown_ones_are_ignored(load):
    others = ("ROLES", "NEO4J", "LIMITS", "NEO4J_PORT", "MODEL_PATH", "API_KEYS")
    environment = {f"CUEGRAPH_{name}": "x" for name in others}
    settings = load("", environment | {"CUEGRAPH_MODEL": "7", "CUEGRAPH_ANSWER_FROM_MEMORY": "1"})
    assert (settings.model, settings.answer_from_memory) == ("7", True)
    assert (settings.roles, settings.neo4j, settings.limits) == ({}, None, Limits())


def test_folders_are_absolute(load, tmp_path):
    settings = load("data: ./data", {"HOME": str(tmp_path / "home")}, templates="~/t")
    assert (settings.data, settings.templates) == (tmp_path / "data", tmp_path / "home" / "t")


def test_another_file_can_be_named_and_must_exist(load, tmp_path):
    with pytest.raises(ConfigurationError, match=r"Cannot read the settings in other\.yaml"):
        load("domain: usual", {"CUEGRAPH_SETTINGS": "other.yaml"})
    (tmp_path / "other.yaml").write_text("domain: other")
    assert load("domain: usual").domain == "other"


def test_language_locale_and_timezone_are_normalised(load):
    settings = load("locale: en-gb", {"CUEGRAPH_TIMEZONE": "europe/budapest"}, language="pt-BR")
    found = (settings.language, settings.locale, settings.timezone)
    assert found == ("pt_BR", "en_GB", "Europe/Budapest")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"language": "klingon"}, "'language' is wrong: 'klingon' is no language code; write"),
        ({"file": "timezone: Mars"}, "'timezone' in cuegraph.yaml is wrong: 'Mars' is no time"),
        ({"file": "1: x"}, "'1' in cuegraph.yaml is wrong: there is no such setting"),
        ({"file": "limits: 3"}, "'limits' in cuegraph.yaml"),
        ({"file": "model: {api_key: [hunter2]}"}, "'model.api_key' in cuegraph.yaml"),
        ({"environment": {"CUEGRAPH_LIMITS_TOKENS": "x"}}, "'limits.tokens' in the environment"),
    ],
)
def test_a_mistake_is_named_with_its_place(load, given, message):
    with pytest.raises(ConfigurationError, match=message) as raised:
        load(**given)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


CODES = st.text("enhuzGBCN-_@./ 01") | st.text() | st.sampled_from(["zh-CN", "utc", "../en", "Etc"])


@pytest.mark.parametrize("check", [checked_language, checked_locale, checked_timezone])
@given(CODES)
def test_any_text_is_normalised_for_good_or_refused_with_the_fix(check, text):
    try:
        name = check(text)
    except ValueError as error:
        assert "write one like" in str(error)
    else:
        assert check(name) == name
