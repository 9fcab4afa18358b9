# One image for the gateway and all three worker services. Build it from the repository's root.
FROM python:3.14-slim AS build
RUN pip install --no-cache-dir uv==0.14.1
WORKDIR /src
COPY pyproject.toml requirements.lock README.md ./
COPY services services
COPY shared shared
COPY infra infra
RUN uv venv /opt/resight \
    && uv pip install --python /opt/resight --compile-bytecode --constraints requirements.lock .

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home resight && install -d -o resight /cache
COPY --from=build /opt/resight /opt/resight
# Models and compiled code go to /cache, so that a new container starts warm.
ENV PATH=/opt/resight/bin:$PATH RESIGHT_CACHE=/cache NUMBA_CACHE_DIR=/cache/numba
USER resight
EXPOSE 8750
CMD ["resight", "serve"]
