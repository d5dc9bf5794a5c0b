class WorkerError(Exception):
    def __str__(self) -> str:
        return "a worker process died, so the check did not finish; if memory ran out, try fewer --jobs"
