from tests.site.conftest import run, site

__all__ = ["run", "site"]
