FROM python:3.13-slim AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /source

# Only this step needs the network, and only a changed lock file repeats it.
COPY requirements.lock requirements-build.lock ./
RUN pip install --quiet --require-hashes --only-binary :all: -r requirements-build.lock \
 && pip install --quiet --require-hashes --only-binary :all: -r requirements.lock \
      --ignore-installed --no-warn-script-location --prefix /dependencies

COPY . .
RUN pip install --quiet --no-index --no-deps --no-build-isolation --no-warn-script-location --prefix /dockline . \
 && install -m 755 action/entrypoint.sh /dockline/bin/dockline-entrypoint \
 && install -m 755 /usr/local/bin/dumb-init /dockline/bin/


FROM python:3.13-slim
LABEL org.opencontainers.image.title="Dockline" \
      org.opencontainers.image.description="The merge gate for AI agents that call tools"
COPY --from=build /dependencies /usr/local
COPY --from=build /dockline /usr/local
RUN groupadd --gid 10001 dockline \
 && useradd --uid 10001 --gid 10001 --no-create-home --home-dir /tmp dockline \
 && install -d -o dockline -g dockline /work \
 && dockline init --example /opt/example >/dev/null
USER 10001:10001
WORKDIR /work
# dumb-init passes signals on, and reaps what an agent leaves behind.
ENTRYPOINT ["dumb-init", "dockline-entrypoint"]
