"""A page of another site calls the API from a real browser."""

from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from resight.client import Upload
from tests.synthetic import jpeg

# What a shop's page would do: search by a photo, follow the job, and show the hit.
SEARCH = """async ([api, collection, key]) => {
  const headers = { Authorization: `Bearer ${key}` };
  const body = new FormData();
  body.append("image", await (await fetch("query.jpg")).blob());
  try {
    const accepted = await fetch(`${api}${collection}/searches`, { method: "POST", headers, body });
    if (!accepted.ok) return (await accepted.json()).error.code;
    const job = await (await fetch(`${api}${accepted.headers.get("Location")}?wait=60`, { headers })).json();
    const { id } = job.result.hits[0];
    const thumbnail = await fetch(`${api}${collection}/thumbnail?id=${id}`, { headers });
    return [id, (await createImageBitmap(await thumbnail.blob())).width];
  } catch (error) {
    return error.name;
  }
}"""


@pytest.fixture
def new_site(tmp_path):
    """Serves the query's file, and gives the site's origin."""
    (tmp_path / "query.jpg").write_bytes(jpeg(1))
    with ExitStack() as cleanup:

        def serve():
            handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
            server = cleanup.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            Thread(target=server.serve_forever, daemon=True).start()
            cleanup.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        yield serve


def test_a_key_works_only_on_the_sites_that_it_names(browser, stack, client, collection, new_site):
    collection.add(Upload(jpeg(1), "cup"))
    shop, stranger = new_site(), new_site()
    key = client.create_key(collection.name, collections=[collection.name], origins=[shop])
    with browser.new_page() as page:

        def search(site, secret, name=collection.name):
            page.goto(site)
            return page.evaluate(SEARCH, [stack.url, f"/v1/collections/{name}", secret])

        assert search(shop, key.key) == ["cup", 320]
        assert search(shop, key.key, "another") == "forbidden"  # The page can read a refusal.
        assert search(stranger, key.key) == search(shop, stack.read_key) == "TypeError"
    client.revoke_key(key.id)
