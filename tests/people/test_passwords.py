from concurrent.futures import ThreadPoolExecutor

from harness.people import closing_code, make_user, sign_in

PASSWORD = "caf\u00e9 au lait, please"


def test_a_password_starts_a_session_that_scripts_cannot_read_and_sign_out_ends(server):
    person, browser = make_user(server, password=PASSWORD), server.client(None)
    workspace = server.workspace(person, attached=False)
    typed = {"name": f" {person.name.upper()}", "password": PASSWORD.replace("\u00e9", "e\u0301")}
    response = browser.http.post("/session", json=typed)
    for cookie in response.headers.get_list("set-cookie"):
        assert {"httponly", "samesite=strict"} <= set(cookie.lower().split("; "))
    assert browser.get("/me")["method"] == "password"

    stolen = server.client(response.cookies["cogward_session"])
    with stolen.socket(f"{workspace.path}/stream") as socket:
        browser.delete("/session")
        assert closing_code(socket) == 4401
    stolen.get("/me", expect=401)
    person.get("/me")


def test_guesses_sent_at_once_are_throttled_but_lock_out_nobody_else_nor_the_usual_browser(server):
    person, other = make_user(server, password=PASSWORD), make_user(server, password=PASSWORD)
    stranger, usual = server.client(None), server.client(None)

    def guess(password, browser=stranger, name=person.name):
        return browser.http.post("/session", json={"name": name, "password": password}).status_code

    assert guess(PASSWORD, usual) == 204
    usual.delete("/session")
    with ThreadPoolExecutor(14) as threads:
        assert sorted(threads.map(guess, map(str, range(14)))) == [401] * 10 + [429] * 4
    assert guess(PASSWORD, name=other.name) == 204  # The same address, and now a mark of another user's.
    assert (guess(PASSWORD), guess(PASSWORD, usual)) == (429, 204)
    server.api.put(f"/users/{person.name}/password", {"password": "another long one"})
    person.get("/me", expect=401)
    assert guess("another long one") == 204


def test_an_unknown_name_gets_the_same_answer_as_a_wrong_password(server):
    known, browser = make_user(server, password=PASSWORD).name, server.client(None)
    answers = [
        browser.post("/session", {"name": name, "password": "x"}, expect=401) for name in (known, "nobody")
    ]
    assert answers[0] == answers[1]


def test_changing_a_password_needs_the_present_one_and_ends_other_sessions(server):
    linked = make_user(server, password=PASSWORD)
    session = server.client(sign_in(server, name=linked.name, password=PASSWORD))
    session.put("/me/password", {"password": "another long one"}, expect=400)
    session.post("/sign-in-links", expect=400)
    session.put("/me/password", {"password": "another long one", "current": PASSWORD})
    session.get("/me")
    linked.get("/me", expect=401)


def test_a_link_works_once_and_stands_in_for_a_forgotten_password(server):
    name = make_user(server, password=PASSWORD).name
    code = server.api.post(f"/users/{name}/sign-in-links")["url"].partition("#")[2]
    server.client(code).get("/me", expect=401)
    server.client(sign_in(server, code=code)).put("/me/password", {"password": "another long one"})
    server.client(None).post("/session", {"code": code}, expect=401)


def test_changes_are_logged_with_their_actor_and_with_no_secret(server):
    admin = make_user(server, "admin")
    user = admin.post("/users", {"name": f"{admin.name}-made", "password": PASSWORD})
    token = admin.post(f"/users/{user['id']}/tokens", {"name": "job"})["token"]
    rows = server.sql(
        "select type, actor::text, data::text from log.events where data->>'user' = $1", user["id"]
    )
    assert {(row["type"], row["actor"]) for row in rows} == {
        (f"{kind}.v1", admin.id) for kind in ("user.saved", "password.set", "token.created")
    }
    assert not [row for row in rows for secret in ("argon2", "lait", token[4:]) if secret in row["data"]]
    (stored,) = server.sql("select hash from gateway_private.passwords where user_id::text = $1", user["id"])
    assert stored["hash"].startswith("$argon2id$")
