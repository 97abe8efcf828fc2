# Build from the root of the repository, since this module uses its siblings:
#
#   docker build -f examples/capi/Dockerfile -t nodemark-capi:dev .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -C examples/capi -trimpath -o /capi .

FROM scratch
# For a kubeconfig whose server has a public certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /capi /capi
USER 65532:65532
ENTRYPOINT ["/capi"]
