<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="adds # hash \ back" time="0.012923" classname="test"/>
	<testcase name="fails" time="0.019385" classname="test" failure="Expected values to be strictly deep-equal:+ actual - expected  {+   a: 'x\n...\nok 3'-   a: 2  }">
		<failure type="testCodeFailure" message="Expected values to be strictly deep-equal:+ actual - expected  {+   a: 'x\n...\nok 3'-   a: 2  }">
[Error [ERR_TEST_FAILURE]: Expected values to be strictly deep-equal:
+ actual - expected

  {
+   a: 'x\n...\nok 3'
-   a: 2
  }] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly deep-equal:
  + actual - expected
  
    {
  +   a: 'x\n...\nok 3'
  -   a: 2
    }
      at TestContext.&lt;anonymous> (/project/n/a.test.js:3:26)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7) {
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: { a: 'x\n...\nok 3' },
    expected: { a: 2 },
    operator: 'deepStrictEqual'
  }
}
		</failure>
	</testcase>
	<testcase name="skipped" time="0.000420" classname="test">
		<skipped type="skipped" message="why"/>
	</testcase>
	<testcase name="todo" time="0.004748" classname="test" failure="x">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="x">
[Error [ERR_TEST_FAILURE]: x] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: x
      at TestContext.&lt;anonymous> (/project/n/a.test.js:5:36)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7)
}
		</failure>
	</testcase>
	<testsuite name="suite" time="0.016258" disabled="0" errors="0" tests="4" failures="1" skipped="0" hostname="host">
		<testcase name="same" time="0.000698" classname="test"/>
		<testcase name="same" time="0.000261" classname="test"/>
		<testsuite name="inner" time="0.000758" disabled="0" errors="0" tests="1" failures="1" skipped="0" hostname="host">
			<testcase name="bad" time="0.000299" classname="test" failure="boom">
				<failure type="testCodeFailure" message="boom">
Error [ERR_TEST_FAILURE]: boom
    at new Promise (&lt;anonymous>)
    at Array.map (&lt;anonymous>) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: boom
      at TestContext.&lt;anonymous> (/project/n/a.test.js:6:101)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Test.start (node:internal/test_runner/test:702:17)
      at node:internal/test_runner/test:1133:71
      at node:internal/per_context/primordials:482:82
      at new Promise (&lt;anonymous>)
      at new SafePromise (node:internal/per_context/primordials:450:29)
      at node:internal/per_context/primordials:482:9
      at Array.map (&lt;anonymous>)
}
				</failure>
			</testcase>
		</testsuite>
		<testcase name="empty" time="0.000394" classname="test"/>
	</testsuite>
	<testsuite name="hook" time="0.001458" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="one" time="0.000426" classname="test"/>
	</testsuite>
	<testsuite name="parent" time="0.006643" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="child" time="0.005399" classname="test"/>
	</testsuite>
	<testcase name="/project/n/b.test.js" time="0.349180" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<!-- tests 11 -->
	<!-- suites 4 -->
	<!-- pass 5 -->
	<!-- fail 4 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 1096.989377 -->
</testsuites>
