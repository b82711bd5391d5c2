<?xml version="1.0" encoding="UTF-8"?>
<quiz identifier="{{ id }}" xmlns="http://canvas.instructure.com/xsd/cccv1p0">
  <title>{{ title }}</title>
  <description>{# HTML inside XML, so it is escaped twice. #}{{ gettext("Read each question in full. Two that tell the same story may give different numbers.")|e|forceescape }}</description>
  <quiz_type>assignment</quiz_type>
  <points_possible>{{ points }}</points_possible>
  <shuffle_answers>false</shuffle_answers>
  <allowed_attempts>1</allowed_attempts>
</quiz>
