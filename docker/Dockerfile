# Build it from the project's root: docker build -f docker/Dockerfile -t perfledger .

FROM debian:13-slim AS build
WORKDIR /source
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build deb
COPY . .
RUN make deb

FROM debian:13-slim
COPY --from=build /source/build/deb/perfledger_*.deb /tmp/
# The user comes first, to have a number that Kubernetes can name. LLVM is for disassembly, curl for health checks, and
# PostgreSQL's client for `db psql` and `db backup`. pg_dump refuses a server that is newer than itself, so the newest
# client is added from Debian's testing suite, with no more than it needs.
RUN useradd --uid 10001 --user-group --home-dir /data --create-home perfledger \
	&& apt-get update \
	&& apt-get install -y --no-install-recommends \
		/tmp/perfledger_*.deb ca-certificates curl libllvm19 postgresql-client systemd-standalone-sysusers \
	&& sed -n '1,/^$/ { s/^Suites:.*/Suites: testing/; p }' /etc/apt/sources.list.d/debian.sources \
		>/etc/apt/sources.list.d/testing.sources \
	&& apt-get update \
	&& apt-get install -y --no-install-recommends --no-remove postgresql-client/testing \
	&& rm -rf /tmp/perfledger_*.deb /etc/apt/sources.list.d/testing.sources /var/lib/apt/lists/*
USER 10001:10001
ENV PERFLEDGER_DATA=/data
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["perfledger"]
CMD ["serve", "--listen", "0.0.0.0:8000", "--log-json"]
