import pytest

from winnow.dask import local_cluster


@pytest.fixture(scope="session")
def client():
    with local_cluster(2) as client:
        yield client


class Done:
    def __init__(self, value):
        self.value = value

    def result(self):
        return self.value


class Here:
    """Stands in for a client where only the mathematics is at stake. It runs each task on the spot, `times` times."""

    def __init__(self, times=1):
        self.times = times

    def submit(self, task, *arguments, **_):
        arguments = [each.result() if isinstance(each, Done) else each for each in arguments]
        return Done([task(*arguments) for _ in range(self.times)][-1])

    def gather(self, futures):
        return [future.result() for future in futures]

    def run(self, task, *arguments, **_):
        task(*arguments)

    def wait_for_workers(self, count):
        pass

    def nthreads(self):
        return {"here": 2}


@pytest.fixture
def here():
    return Here()


@pytest.fixture
def twice():
    return Here(times=2)
