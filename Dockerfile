# One image for every service: `docker run cogward serve NAME`.
#
# BASE is a Debian or Ubuntu image with Python 3.11 or newer, and its venv module.
# To build with no network, fill wheels/ first: pip download -d wheels -r requirements.txt hatchling
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PIP_FIND_LINKS=/wheels PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python3 -m venv /tools && python3 -m venv --without-pip /opt/cogward
COPY requirements.txt wheel[s] /wheels/
RUN if ls /wheels/*.whl >/dev/null 2>&1; then printf '[global]\nno-index = true\n' >/etc/pip.conf; fi \
 && /tools/bin/pip install -q hatchling \
 && /tools/bin/pip --python /opt/cogward/bin/python install -q --only-binary :all: -r /wheels/requirements.txt
# Cogward is a layer of its own, so that an upgrade moves only that.
COPY pyproject.toml README.md /source/
COPY proto /source/proto
COPY libs /source/libs
COPY services /source/services
RUN cd /source && /tools/bin/hatchling build -t wheel -d /dist \
 && /tools/bin/pip --python /opt/cogward/bin/python install -q --no-deps --no-warn-script-location --root /layer /dist/*.whl

FROM ${BASE}
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home cogward \
 && install -d -o cogward -g cogward -m 700 /data /audit /secrets \
 && cd /secrets && install -d -o cogward -g cogward -m 700 \
    all migrate postgres nats gateway registry runner policy executor context egress
COPY --from=build /opt/cogward /opt/cogward
COPY --from=build /layer/opt/cogward /opt/cogward
ENV PATH=/opt/cogward/bin:$PATH COGWARD_DATA=/data COGWARD_LISTEN=0.0.0.0:8710
USER 10001:10001
ENTRYPOINT ["cogward"]
