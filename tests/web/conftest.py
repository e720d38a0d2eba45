import pytest

from tests.helpers import chromium, need_page


@pytest.fixture(scope="module")
def browser():
    need_page()
    with chromium() as launched:
        yield launched
