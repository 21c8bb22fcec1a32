# From the repository's root:
#   docker build -f deploy/Dockerfile --target cpu -t telescope:cpu .
#   docker build -f deploy/Dockerfile --target cuda --build-arg BAKE_PROFILE=default -t telescope:cuda .

# The version of torch decides which CUDA it brings, and so which driver the host needs.
# PyPI's torch 2.16.0 has CUDA 13.2, which needs NVIDIA driver 580 or later.
ARG TORCH=2.16.0
ARG EXTRAS=files,msk,oauth,registry,serve,watch

FROM python:3.12-slim AS base
ENV PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    HF_HOME=/models \
    TELESCOPE_STATE_DIR=/state \
    TELESCOPE_HTTP_HOST=0.0.0.0
RUN useradd --uid 10001 --create-home telescope && install -d -o telescope /models /state
EXPOSE 9464
EXPOSE 9465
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
ARG TORCH
RUN pip install "torch==$TORCH"
ARG EXTRAS
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip install "$(ls /wheel/*.whl)[$EXTRAS]" "torch==$TORCH"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE mounts the driver there, and does not add it to the linker's cache.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 10001
ARG BAKE_PROFILE
RUN if [ -n "$BAKE_PROFILE" ]; then telescope fetch --profile "$BAKE_PROFILE"; fi

FROM base AS cpu
ARG TORCH
RUN pip install "torch==$TORCH" --index-url https://download.pytorch.org/whl/cpu
ARG EXTRAS
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip install "$(ls /wheel/*.whl)[$EXTRAS]" "torch==$TORCH"
USER 10001
ARG BAKE_PROFILE
RUN if [ -n "$BAKE_PROFILE" ]; then telescope fetch --profile "$BAKE_PROFILE"; fi
