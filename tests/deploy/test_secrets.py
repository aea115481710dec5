import subprocess

from harness.server import COGWARD, clean_environment


def secrets(*arguments, **env):
    command = [*COGWARD, "secrets", *arguments]
    return subprocess.run(command, env=clean_environment() | env, capture_output=True, text=True, check=False)


def held(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.glob("*/*")}


def test_secrets_are_made_once_and_each_folder_has_only_its_own(tmp_path):
    assert secrets("generate", tmp_path, "--no-keys").returncode == 0
    logins = held(tmp_path)
    (tmp_path / "nats/authorization.conf").write_text("of an older version")

    assert secrets("generate", tmp_path).returncode == 0

    now = held(tmp_path)
    assert now.items() > logins.items()
    assert "all/sealing_key" in now.keys() - logins.keys()
    assert [name for name in now if name.startswith("executor/")] == ["executor/nats_executor"]
    assert {name for name, text in now.items() if now["all/postgres_password"] in text} == {
        "all/postgres_password",
        "all/database_url",
        "postgres/postgres_password",
        "migrate/database_url",
    }
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("*/*")} == {0o600}
    assert secrets("nats", COGWARD_SECRETS_DIR=str(tmp_path / "all")).stdout == now["nats/authorization.conf"]


def test_an_owners_password_with_punctuation_is_whole_in_the_url(tmp_path):
    secrets("generate", tmp_path, COGWARD_POSTGRES_PASSWORD="p@ss/w#rd")

    assert held(tmp_path)["all/database_url"] == "postgresql://cogward:p%40ss%2Fw%23rd@postgres:5432/cogward"


def test_the_nats_config_names_a_login_that_is_missing(tmp_path):
    done = secrets("nats", COGWARD_DATA=str(tmp_path))

    assert (done.returncode, done.stdout) == (2, "")
    assert "COGWARD_NATS_" in done.stderr
