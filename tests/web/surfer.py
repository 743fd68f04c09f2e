"""Uses the pages as one signed-in person, without a browser."""

import html
import re
from urllib.parse import urlsplit

from fastapi.testclient import TestClient


def visitor(company):
    """A client with cookies of its own."""
    return TestClient(company.client.app, base_url=str(company.client.base_url), headers={"Accept": "text/html"})


def link_for(company, person):
    return urlsplit(company.cli("login", person)).path


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", re.sub(r"</?mark>", "", markup))).split())


class Surfer:
    def __init__(self, company, person):
        self.client = visitor(company)
        self.client.get(link_for(company, person), follow_redirects=False)
        self.csrf = re.search(r'name="csrf" value="(\w+)"', self.page("/me"))[1]

    def page(self, path, **params):
        reply = self.client.get(path, params=params or None, follow_redirects=False)
        assert reply.status_code == 200, f"{reply.status_code} {words(reply.text)}"
        return reply.text

    def reads(self, path, **params):
        return words(self.page(path, **params))

    def status(self, path):
        return self.client.get(path).status_code

    def post(self, path, /, files=None, **fields):
        return self.client.post(path, data={"csrf": self.csrf, **fields}, files=files)

    def does(self, path, /, **fields):
        """Sends a form, and returns the words of the page that follows."""
        reply = self.post(path, **fields)
        assert reply.status_code == 200, f"{reply.status_code} {words(reply.text)}"
        return words(reply.text)

    def decide(self, id, action, **fields):
        """As the review page's script does."""
        headers = {"HX-Request": "true", "X-Desk": "true"}
        return self.client.post(f"/review/{id}/{action}", data={"csrf": self.csrf, **fields}, headers=headers)


def hidden(markup):
    """The hidden fields of a page that has one form."""
    return {
        name: html.unescape(value) for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', markup)
    }
