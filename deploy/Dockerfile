# From the repository's root: docker build -f deploy/Dockerfile -t onrecord .
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir "uv>=0.8"
ENV UV_PROJECT_ENVIRONMENT=/opt/onrecord UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /source
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /var/lib/onrecord --shell /usr/sbin/nologin onrecord \
    && install -d -o onrecord -g onrecord -m 700 /var/lib/onrecord /var/cache/onrecord /backups
COPY --from=build /opt/onrecord /opt/onrecord
ENV PATH=/opt/onrecord/bin:$PATH ONRECORD_HOME=/var/lib/onrecord ONRECORD_CACHE=/var/cache/onrecord PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /var/lib/onrecord
# The models are fetched now, so that a container downloads nothing.
RUN python -c "from onrecord.distill.embeddings import embed; embed(['ready'])" \
    && python -c "from onrecord.distill.models.encoder import encoder, shipped; list(map(encoder, shipped()))"
EXPOSE 8420
ENTRYPOINT ["onrecord"]
CMD ["serve", "--host", "0.0.0.0"]
