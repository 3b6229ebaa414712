# An image for `textjoin serve`, and for any other command. See docs/serve.md.
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /installed

FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /installed/bin/textjoin /usr/local/bin/textjoin
USER nobody
EXPOSE 8080
ENTRYPOINT ["textjoin"]
