# From the repository's root:
#   docker build -f deploy/Dockerfile --target cpu -t telescope:cpu .
#   docker build -f deploy/Dockerfile --target cuda --build-arg BAKE_PROFILE=default -t telescope:cuda .

FROM python:3.12-slim AS base
ENV PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    HF_HOME=/models \
    TELESCOPE_HTTP_HOST=0.0.0.0
RUN useradd --uid 10001 --create-home telescope && install -d -o telescope /models
EXPOSE 9464
ENTRYPOINT ["telescope"]
CMD ["consume"]

FROM python:3.12-slim AS wheel
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY telescope telescope
COPY consumer consumer
COPY calibrate calibrate
RUN pip wheel --no-deps --wheel-dir /wheel .

# PyPI's torch brings its own CUDA libraries. Triton builds its launchers with a C compiler.
FROM base AS cuda
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
RUN pip install torch
RUN --mount=from=wheel,source=/wheel,target=/wheel pip install /wheel/*.whl
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
ARG BAKE_PROFILE
RUN if [ -n "$BAKE_PROFILE" ]; then telescope fetch --profile "$BAKE_PROFILE"; fi

FROM base AS cpu
RUN pip install torch --index-url https://download.pytorch.org/whl/cpu
RUN --mount=from=wheel,source=/wheel,target=/wheel pip install /wheel/*.whl
USER 10001
ARG BAKE_PROFILE
RUN if [ -n "$BAKE_PROFILE" ]; then telescope fetch --profile "$BAKE_PROFILE"; fi
