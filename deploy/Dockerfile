# From the repository's root: docker build -f deploy/Dockerfile -t askalike:0.2.0 .
FROM python:3.11-slim AS build
RUN python -m venv /opt/askalike
ENV PATH=/opt/askalike/bin:$PATH
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY askalike askalike
COPY indexer indexer
COPY ingest_plugins ingest_plugins
COPY mappings mappings
COPY rescorer rescorer
RUN pip install --no-cache-dir --constraint requirements.lock .
# Only the compiled encoders and lexicons go on: what they were made from stays in this stage.
RUN askalike download /opt/askalike/cache

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /data --create-home askalike
COPY --from=build /opt/askalike /opt/askalike
ENV PATH=/opt/askalike/bin:$PATH ASKALIKE_CACHE=/opt/askalike/cache ASKALIKE_OFFLINE=1 ASKALIKE_STORE=/data/store
USER 10001
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["askalike"]
CMD ["serve", "--host", "0.0.0.0"]
