<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="9" failures="3" errors="0" time="0.031627157">
    <testsuite name="v/a.test.js" timestamp="2026-12-27T07:04:39.048Z" hostname="host" tests="8" failures="2" errors="0" skipped="2" time="0.031627157">
        <testcase classname="v/a.test.js" name="adds # hash" time="0.002266304">
        </testcase>
        <testcase classname="v/a.test.js" name="fails" time="0.018443598">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ v/a.test.js:1:56
            </failure>
        </testcase>
        <testcase classname="v/a.test.js" name="skipped" time="0">
            <skipped/>
        </testcase>
        <testcase classname="v/a.test.js" name="todo" time="0">
            <skipped/>
        </testcase>
        <testcase classname="v/a.test.js" name="suite &gt; same" time="0.000374962">
        </testcase>
        <testcase classname="v/a.test.js" name="suite &gt; same" time="0.000413424">
        </testcase>
        <testcase classname="v/a.test.js" name="suite &gt; case [1]" time="0.000674022">
        </testcase>
        <testcase classname="v/a.test.js" name="suite &gt; case [2]" time="0.002204489">
            <failure message="expected 2 to be 1 // Object.is equality" type="AssertionError">
AssertionError: expected 2 to be 1 // Object.is equality

- Expected
+ Received

- 1
+ 2

 ❯ v/a.test.js:2:100
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="v/b.test.js" timestamp="2026-12-27T07:04:39.080Z" hostname="host" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="v/b.test.js" name="v/b.test.js" time="0">
            <failure message="Cannot find module &apos;./missing&apos; imported from &apos;/project/v/b.test.js&apos;" type="Error">
Error: Cannot find module &apos;./missing&apos; imported from &apos;/project/v/b.test.js&apos;
 ❯ v/b.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
Caused by: Error: Failed to load url ./missing (resolved id: ./missing) in /project/v/b.test.js. Does the file exist?
 ❯ loadAndTransform node_modules/vite/dist/node/chunks/config.js:22907:33
            </failure>
        </testcase>
    </testsuite>
</testsuites>
