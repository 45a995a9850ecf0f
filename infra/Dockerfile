# From the repository's root: docker build --file infra/Dockerfile --tag tooltrail .

# Debian, because the embedded database needs glibc. Append @sha256:… to pin by digest.
ARG NODE_IMAGE=node:22.23.2-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY . .
RUN npm run build \
 && rm -rf node_modules \
 && npm ci --omit=dev --workspaces=false --ignore-scripts --no-audit --no-fund \
 && mkdir /product \
 && cp -R --parents LICENSE package.json node_modules apps/cli/dist apps/dashboard/out \
      examples/demo/dist examples/demo/policies examples/demo/runbooks /product

FROM ${NODE_IMAGE}
COPY --from=build /product /opt/tooltrail
RUN chmod 0755 /opt/tooltrail/apps/cli/dist/tooltrail.js \
 && ln -s /opt/tooltrail/apps/cli/dist/tooltrail.js /usr/local/bin/tooltrail \
 && install -d -o 1000 -g 1000 -m 0700 /var/lib/tooltrail /var/lib/tooltrail-checkpoints

ENV NODE_ENV=production TOOLTRAIL_HOME=/var/lib/tooltrail TOOLTRAIL_HOST=0.0.0.0
USER 1000:1000
VOLUME /var/lib/tooltrail
EXPOSE 4317 4318
# With TLS on, the certificate need not name loopback, and the probe carries nothing secret.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "process.env.NODE_TLS_REJECT_UNAUTHORIZED = 0; const ask = (scheme) => fetch(`${scheme}://127.0.0.1:${process.env.TOOLTRAIL_PORT || 4318}/readyz`); ask('http').catch(() => ask('https')).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tooltrail"]
CMD ["up"]
