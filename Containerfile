# eeebot and its sandbox, for `eeebot kubernetes`. From a checkout:
#
#   podman build -t eeebot .        (or: docker build -f Containerfile -t eeebot .)
#
# A project whose tests need more gets an image of its own: FROM this one, install it under /usr
# or /opt/eeebot as root, and end with USER 1000.
FROM debian:12-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        bubblewrap ca-certificates curl gnupg make openssh-client python3-venv tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE Makefile /src/
COPY bin /src/bin
COPY hooks /src/hooks
COPY host /src/host
COPY lib /src/lib
COPY schemas /src/schemas
RUN python3 -m venv /opt/eeebot \
    && /opt/eeebot/bin/pip install --no-cache-dir /src \
    && ln -s /opt/eeebot/bin/eeebot /usr/local/bin/eeebot \
    && useradd --uid 1000 --create-home eeebot

USER 1000
ENV PYTHONUNBUFFERED=1
ENTRYPOINT ["tini", "-g", "--"]
CMD ["eeebot", "--help"]
