import re

import pytest


def first_files(server):
    return re.findall(r'"(/assets/[^"]+)"', server.api.http.get(server.url).text)


@pytest.mark.parametrize("path", ["/", "/sign-in", "/workspaces/default?file=a.py", "/..%2f..%2fetc/passwd"])
def test_any_views_link_gets_the_page(server, path):
    response = server.client(None).http.get(server.url + path)
    assert '<div id="root">' in response.text
    assert response.headers["cache-control"] == "no-cache"


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("path", ["/api", "/api/v1/nothing", "/v1/nothing", "/assets/..%2f__init__.py"])
def test_an_unknown_route_or_asset_is_not_found(server, method, path):
    assert server.api.http.request(method, server.url + path).json()["code"] == "not_found"


def test_assets_are_cached_for_good_and_compressed_on_request(server):
    url = server.url + first_files(server)[0]
    packed, plain = (
        server.api.http.get(url),
        server.api.http.get(url, headers={"accept-encoding": "identity"}),
    )
    assert "immutable" in packed.headers["cache-control"]
    assert packed.content == plain.content
    assert packed.num_bytes_downloaded < plain.num_bytes_downloaded


def test_the_first_page_loads_under_300_kb_of_script(server):
    scripts = [server.api.http.get(server.url + path) for path in first_files(server) if path.endswith(".js")]
    assert 0 < sum(script.num_bytes_downloaded for script in scripts) < 300_000
