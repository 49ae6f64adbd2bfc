FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 askfirst \
    && install -d -o askfirst -m 700 /data
COPY --from=build /src/target/release/askfirst /usr/local/bin/askfirst
USER askfirst
ENV ASKFIRST_LISTEN=0.0.0.0:8080 ASKFIRST_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["askfirst"]
CMD ["serve"]
