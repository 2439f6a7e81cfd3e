"""The service's Prometheus metrics. No label holds a client's text or the name of a memory."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("sobita_requests", "Requests answered", ["dialect", "status"], registry=registry)
        self.seconds = Histogram("sobita_request_seconds", "Time to answer", ["dialect"], registry=registry)
        self.segments = Counter("sobita_segments", "Segments translated", ["origin"], registry=registry)
        self.learned = Counter("sobita_learned_pairs", "Corrections learned", registry=registry)
        self.open_requests = Gauge("sobita_open_requests", "Requests running or waiting", registry=registry)
        self.open_jobs = Gauge("sobita_open_jobs", "Jobs running or waiting", registry=registry)
        self.model_bytes = Gauge("sobita_model_bytes", "Size of the loaded models", registry=registry)
