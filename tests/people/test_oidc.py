"""Sign-in against npm's oidc-provider."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from harness.api import unique

pytestmark = pytest.mark.slow

VERSION, CLIENT_SECRET = "9.16.1", "a secret: with+odd/letters%"


@pytest.fixture(scope="module")
def issuer():
    if not shutil.which("npm"):
        pytest.skip("oidc-provider needs node and npm")
    folder = Path(sys.prefix) / "npm" / f"oidc-provider-{VERSION}"
    if not (folder / "node_modules" / "oidc-provider").exists():
        install = ["npm", "install", "--ignore-scripts", "--prefix", folder, f"oidc-provider@{VERSION}"]
        subprocess.run(install, check=True, capture_output=True)
    script = shutil.copy(Path(__file__).with_name("oidc_provider.mjs"), folder)
    with subprocess.Popen(["node", script], stdout=subprocess.PIPE, text=True) as process:
        yield next(line for line in process.stdout if line.startswith("http://")).strip()
        process.terminate()


@pytest.fixture(scope="module")
def server(start_server, issuer):
    oidc = {"issuer": issuer, "name": "Example", "teams": {"eng": "engineering", "ops": "operations"}}
    oidc["roles"] = {"leads": "team-lead", "root": "admin"}
    server = start_server({"oidc": oidc}, env={"COGWARD_OIDC_CLIENT_SECRET": CLIENT_SECRET})
    callback = f"{server.url}/api/v1/oidc/callback"
    client = {"client_id": "cogward", "client_secret": CLIENT_SECRET, "redirect_uris": [callback]}
    httpx.post(f"{issuer}/setup", json=client, trust_env=False)
    return server


@pytest.fixture
def visit(server, issuer):
    """Takes a new browser through the provider's pages, and returns it with the URL that it is sent back to."""

    def visit(subject, next_path="/", tamper=lambda url: url, **claims):
        browser = server.client(None)
        browser.http.post(f"{issuer}/accounts", json={subject: {"preferred_username": subject, **claims}})
        url = tamper(
            httpx.URL(browser.http.get("/oidc/start", params={"next": next_path}).headers["location"])
        )
        while not str(url).startswith(server.url):
            response = browser.http.get(url)
            if response.status_code == 200:
                prompt = re.search(r'name="prompt" value="(\w+)"', response.text)[1]
                response = browser.http.post(
                    url, data={"prompt": prompt, "login": subject, "password": "any"}
                )
            url = url.join(response.headers["location"])
        return browser, url

    return visit


def arrive(browser, url):
    return browser.http.get(url).headers["location"]


def test_groups_become_teams_and_a_role_at_each_sign_in(server, visit):
    assert server.client(None).get("/sign-in-methods")["oidc"] == "Example"
    name = unique("person")
    browser, back = visit(name, "/workspaces/default?tab=files", groups=["eng", "leads", "unmapped"])
    assert arrive(browser, back) == "/workspaces/default?tab=files"
    me = browser.get("/me")
    assert (me["name"], me["role"], me["teams"], me["method"]) == (name, "team-lead", ["engineering"], "oidc")
    browser.put("/me/password", {"password": "a way round the provider"}, expect=409)

    server.api.post("/teams", {"name": "by-hand"})
    server.api.put(f"/teams/by-hand/members/{name}")
    arrive(*visit(name, groups="ops", preferred_username="renamed"))
    again = browser.get("/me")
    assert (again["id"], again["role"], again["teams"]) == (me["id"], "member", ["by-hand", "operations"])

    browser.post("/tokens", {"name": "for-good", "days": 91}, expect=400)
    token = server.client(browser.post("/tokens", {"name": "job"})["token"])
    assert arrive(*visit(name, groups=[])) == "/sign-in?error=not_allowed"
    browser.get("/me", expect=401)
    token.get("/me", expect=401)


def test_a_stranger_gets_no_account_and_a_name_takes_over_none(server, visit):
    name = unique("stranger")
    assert arrive(*visit(name, groups=["unmapped"])) == "/sign-in?error=not_allowed"
    server.api.get(f"/users/{name}", expect=404)
    browser, back = visit(name, groups=["eng"], preferred_username="Admin")
    assert arrive(browser, back) == "/sign-in?error=name_taken"
    browser.get("/me", expect=401)


def test_a_disabled_user_stays_out(server, visit):
    name = unique("person")
    arrive(*visit(name, groups=["eng"]))
    server.api.patch(f"/users/{name}", {"disabled": True})
    assert arrive(*visit(name, groups=["eng"])) == "/sign-in?error=disabled"


def test_state_verifier_and_nonce_each_bind_the_sign_in_to_its_browser(server, visit):
    name = unique("person")
    _, first = visit(name, groups=["eng"])
    browser, second = visit(name, groups=["eng"])
    assert arrive(browser, first) == "/sign-in?error=expired"
    assert arrive(browser, second.copy_set_param("code", first.params["code"])) == "/sign-in?error=provider"
    browser.get("/me", expect=401)
    other_nonce = visit(name, tamper=lambda url: url.copy_set_param("nonce", "other"), groups=["eng"])
    assert arrive(*other_nonce) == "/sign-in?error=provider"


@pytest.mark.parametrize("elsewhere", ["//example.test", "/\\example.test", "https://example.test", "/\t/x"])
def test_a_sign_in_comes_back_to_this_site_only(visit, elsewhere):
    assert arrive(*visit(unique("person"), elsewhere, groups=["eng"])) == "/"
