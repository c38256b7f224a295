import pytest


@pytest.fixture
def corpus(tmp_path):
    """Write a folder from {file name: content}."""

    def write(name, files):
        for file, content in files.items():
            path = tmp_path / name / file
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write
