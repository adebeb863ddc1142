import pytest


@pytest.fixture(autouse=True)
def own_store_and_pocl(tmp_path, monkeypatch):
    monkeypatch.setenv("CLPACE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CLPACE_DEVICE", "Portable Computing Language")
    monkeypatch.chdir(tmp_path)
