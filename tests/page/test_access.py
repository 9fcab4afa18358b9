"""Signing in, the read-only key, and the API's documentation."""

from playwright.sync_api import expect

from tests.page.browser import choose
from tests.page.photos import encoded, photo


def sign_in(page, key):
    page.get_by_label("API key or read-only key").fill(key)
    page.keyboard.press("Enter")


def test_a_link_signs_in_once_and_leaves_the_address(visit, http):
    link = f"/#token={http.post('/v1/sign-in-tokens').json()['token']}"
    page = visit(link, key=None)
    expect(page.get_by_role("link", name="Duplicates")).to_be_visible()
    assert "token" not in page.url
    assert not page.context.cookies()
    page.reload()
    expect(page.get_by_role("link", name="Duplicates")).to_be_visible()

    second = visit(link, key=None, refusals=[401])
    expect(second.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(second.get_by_role("alert")).not_to_be_empty()


def test_a_key_signs_in_and_is_not_kept(visit, stack):
    with stack.http("wrong") as stranger:
        refusal = stranger.get("/v1/status").json()["error"]["message"]
    page = visit(key=None, refusals=[401])
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text(refusal)
    sign_in(page, stack.key)
    expect(page.get_by_role("link", name="Duplicates")).to_be_visible()
    assert stack.key not in page.evaluate("JSON.stringify(localStorage)")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.evaluate("localStorage.getItem('resight.token')") is None


def test_the_read_only_key_is_offered_only_what_it_may_do(visit, stack, gallery):
    page = visit(collection=gallery, key=None)
    sign_in(page, stack.read_key)
    choose(page, "Choose a picture", {"query.jpg": encoded(photo("coffee"))})
    page.get_by_role("button", name="coffee.jpg").click()
    expect(page.get_by_label("Matched points")).to_be_checked()
    page.get_by_role("button", name="Details").click()
    expect(page.get_by_text("SHA-256")).to_be_visible()
    expect(page.get_by_role("dialog").get_by_role("button")).to_have_text(
        ["", "More like this", "Find its matches"]
    )
    page.keyboard.press("Escape")

    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Search", "Library", "Status"])
    page.get_by_role("link", name="Library").click()
    expect(page.locator(".card")).to_have_count(5)
    expect(page.get_by_role("button", name="Add files")).to_have_count(0)
    expect(page.get_by_role("checkbox")).to_have_count(0)
    page.get_by_role("link", name="Status").click()
    expect(page.get_by_role("region", name="Collections")).to_contain_text(gallery.name)
    expect(page.get_by_role("region", name="Recent jobs")).to_have_count(0)


def test_the_interactive_docs_render_offline(visit):
    page = visit("/docs", key=None)
    page.locator(".opblock-summary", has_text="/searches").click()
    expect(page.get_by_text("image_id").first).to_be_visible()
