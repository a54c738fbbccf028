# docs/deployment.md says how to run this image, and why its sandbox needs the options in compose.yaml.
ARG BASE=node:22-bookworm-slim

FROM $BASE AS build
# better-sqlite3 compiles itself where its prebuilt binary is out of reach.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl g++ make python3
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm pack --ignore-scripts && npm install --global --prefix /opt/steward ./repo-steward-*.tgz
RUN cp "$(./temporal-dev.sh --print-cli)" /opt/steward/bin/temporal

FROM $BASE
# Debian's packages for what your repositories build with, such as "golang-go python3-venv".
ARG TOOLCHAINS=""
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client ripgrep $TOOLCHAINS \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/steward /opt/steward
ENV PATH=/opt/steward/bin:$PATH TEMPORAL_CLI=/opt/steward/bin/temporal

# Temporal's ports admit Steward's own account by number, so it must be one that no person has on the host.
RUN useradd --uid 17330 --create-home --home-dir /var/lib/steward steward && chmod 700 /var/lib/steward
USER 17330
WORKDIR /var/lib/steward
VOLUME /var/lib/steward
ENTRYPOINT ["steward"]
CMD ["start"]
