# shellcheck shell=bash
# Records the real SDKs, against the stand-in and through a TLS server on loopback.
source tests/external/support/sdks.sh
source tests/external/support/project.sh

python_sdks
node_sdks

cp tests/external/record/* "$SCRATCH"
cd "$SCRATCH" || exit
key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
for authority in trusted other; do
  openssl req -x509 "${key[@]}" -subj "/CN=$authority" -keyout $authority.key -out $authority.pem 2>/dev/null
done
openssl req -x509 "${key[@]}" -subj /CN=localhost -keyout server.key -out server.pem \
  -CA trusted.pem -CAkey trusted.key -addext basicConstraints=CA:FALSE \
  -addext subjectAltName=IP:127.0.0.1 2>/dev/null

python check.py
