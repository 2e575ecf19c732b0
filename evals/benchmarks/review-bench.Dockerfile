# The agent for ReviewBench's leaderboard. Run `npm pack --pack-destination evals/benchmarks` first.
FROM node:24-bookworm
# The checkout belongs to another user, and Mino passes no GIT_CONFIG_* variable on to git.
RUN git config --system safe.directory '*'
WORKDIR /agent
COPY mino-sdk-*.tgz mino.tgz
RUN echo '{"type":"module"}' > package.json && npm install --ignore-scripts ./mino.tgz
COPY reviews.js review-bench.js ./
ENTRYPOINT ["node", "/agent/review-bench.js"]
