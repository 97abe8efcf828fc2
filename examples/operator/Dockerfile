# Build from the root of the repository, which has the modules that this one replaces:
#
#	docker build -f examples/operator/Dockerfile -t nodemark-operator .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
COPY . /src
WORKDIR /src/examples/operator
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /operator .

# The program needs no other file. It trusts only its ServiceAccount's authority.
FROM scratch
COPY --from=build /operator /operator
USER 65532:65532
ENTRYPOINT ["/operator"]
