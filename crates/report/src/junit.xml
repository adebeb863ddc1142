<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{{ folder }}" tests="{{ cases | length }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ skipped }}" time="{{ seconds }}">
    <properties>
      <property name="against" value="{{ commit }}"/>
      <property name="device" value="{{ device }}"/>
    </properties>
{%- for case in cases %}
    <testcase classname="clpace" name="{{ case.job }}" time="{{ case.seconds }}">
{%- if case.element == "skipped" %}
      <skipped message="{{ case.message }}"/>
{%- elif case.element %}
      <{{ case.element }} type="{{ case.status }}" message="{{ case.message }}">{{ case.message }}</{{ case.element }}>
{%- endif %}
      <system-out>{{ case.summary }}</system-out>
    </testcase>
{%- endfor %}
  </testsuite>
</testsuites>
