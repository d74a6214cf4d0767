# From the root of the repository:
#   docker build -f scheduler/deploy/Dockerfile -t refsched:0.1.0 scheduler
FROM python:3.12-slim
WORKDIR /app
COPY deploy/requirements.txt requirements.txt
RUN python -m pip install --no-cache-dir -r requirements.txt
COPY refsched refsched
RUN python -m compileall -q refsched
USER 65532:65532
ENTRYPOINT ["python", "-m", "refsched"]
